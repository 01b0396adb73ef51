// Re-encodes sampler messages in the shorter or more accurate forms that a target takes.
// The design is that of SamplerPerfOptPass in the Intel Graphics Compiler.
//
// There are five rewrites, each behind its own switch of the target. They find sources by slot and never by position,
// and a rewrite that changes a message's layout records that in a flag, so that no later run misreads it.
#include <algorithm>
#include <vector>

#include "ir/builder.h"
#include "ir/sampler.h"
#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

constexpr uint32_t kLayerMask = 511;

Operand slot_of(const Instr& tex, Slot slot) { return tex.src(*find_slot(tex.message, slot)); }
void set_slot(Instr& tex, Slot slot, Operand value) { tex.set_src(*find_slot(tex.message, slot), value); }
void clear_slot(Instr& tex, Slot slot) { set_slot(tex, slot, Builder::before(&tex).real(kF32, 0)); }

// Makes `tex` another message with the same slots.
void change_message(Instr& tex, Message message) {
  std::vector<Operand> sources;
  for (const Slot slot : info(message).payload) sources.push_back(slot_of(tex, slot));
  for (const Slot slot : kTrailingSlots) sources.push_back(slot_of(tex, slot));
  tex.message = message;
  tex.set_srcs(sources);
}

bool may_widen(const Instr& instr) {
  return instr.type.scalar() == kF16 && !instr.has(kExact) && !instr.has(kFlush) && instr.clamp == Clamp::kNone;
}

bool is_narrow_divide(const Operand& value) {
  return (value.def->op == Op::kFdiv || value.def->op == Op::kFrcp) && may_widen(*value.def);
}

// The 32-bit twin of a 16-bit multiply or divide. A multiply takes the divides that feed it along.
Instr* widen(Builder& b, const Instr& narrow) {
  std::vector<Operand> sources;
  for (Operand source : narrow.srcs()) {
    if (narrow.op == Op::kFmul && is_narrow_divide(source)) {
      source.def = widen(b, *source.def);
    } else {
      source = b.op(Op::kF2f32, {source});
      source.def->flags = narrow.flags & kStrict;
    }
    sources.push_back(source);
  }
  return b.emit({.op = narrow.op, .type = narrow.type.with_bits(32), .flags = narrow.flags}, sources);
}

class Rewriter {
 public:
  Rewriter(const Function& function, const Target& target, bool shader_allows_ld_l)
      : target_(target), shader_allows_ld_l_(shader_allows_ld_l), widened_(function) {}

  bool rewrite(Instr& tex) {
    bool progress = widen_cube_coordinates(tex);
    progress |= pack_layer(tex);
    progress |= move_mlod(tex);
    progress |= use_sample_mlod(tex);
    progress |= use_ld_l(tex);
    return progress;
  }

 private:
  // (a) A cube direction is divided by its largest component, and in f16 11 * (1 / 11) falls short of 1.
  bool widen_cube_coordinates(Instr& tex) {
    const MessageInfo& message = info(tex.message);
    const bool samples = message.name.starts_with("sample") && !message.integer_payload;
    if (!target_.wide_cube_coordinates || !samples || tex.variable->dimension != Dimension::kCube) return false;
    bool progress = false;
    for (const Slot slot : {Slot::kU, Slot::kV, Slot::kR}) {
      Operand coordinate = slot_of(tex, slot);
      Instr* product = coordinate.def;
      if (product->op != Op::kFmul || !may_widen(*product)) continue;
      if (std::ranges::none_of(product->srcs(), is_narrow_divide)) continue;
      coordinate.def = rounded_once(product);
      set_slot(tex, slot, coordinate);
      progress = true;
    }
    return progress;
  }

  Instr* rounded_once(Instr* product) {
    if (widened_[product] != nullptr) return widened_[product];
    Builder b = Builder::after(product);
    Instr* result = b.op(Op::kF2f16, {widen(b, *product)});
    result->flags = product->flags & kStrict;
    return widened_[product] = result;
  }

  // (b) The layer goes into the low nine bits of the lod or bias.
  bool pack_layer(Instr& tex) const {
    if (!may_pack_layer(tex, target_) || tex.has(kPackedLayer)) return false;
    const Slot level = find_slot(tex.message, Slot::kLod) ? Slot::kLod : Slot::kBias;
    Builder b = Builder::before(&tex);
    Instr* packed = b.iand(b.op(Op::kBitcast, {slot_of(tex, level)}, kI32), b.i32(~kLayerMask));
    const bool ai_holds_layer = !tex.has(kMlodInAi) || !may_move_mlod(tex, target_);
    if (ai_holds_layer) {
      packed = b.ior(packed, layer_index(b, slot_of(tex, Slot::kAi)));
      clear_slot(tex, Slot::kAi);
    }
    set_slot(tex, level, packed);
    tex.flags |= kPackedLayer;
    return true;
  }

  // Clamps as a float, since converting a negative number or a NaN is undefined. fmax makes 0 of both.
  static Instr* layer_index(Builder b, Operand ai) {
    b.flags = kStrict;
    Instr* not_negative = b.op(Op::kFmax, {b.op(Op::kFroundEven, {ai}), b.real(kF32, 0)});
    return b.op(Op::kF2u, {b.op(Op::kFmin, {not_negative, b.real(kF32, kLayerMask)})}, kI32);
  }

  // (c) These messages have no ai slot, so mlod moves up.
  bool move_mlod(Instr& tex) const {
    if (!may_move_mlod(tex, target_) || tex.has(kMlodInAi) || !ai_is_free(tex)) return false;
    set_slot(tex, Slot::kAi, slot_of(tex, Slot::kMlod));
    if (!target_.keep_mlod_slot || tex.message != Message::kSampleB) clear_slot(tex, Slot::kMlod);
    tex.flags |= kMlodInAi;
    return true;
  }

  bool ai_is_free(const Instr& tex) const {
    if (tex.has(kPackedLayer) && may_pack_layer(tex, target_)) return is_zero(slot_of(tex, Slot::kAi));
    return tex.variable->dimension != Dimension::kCube || !tex.variable->arrayed;
  }

  // (d) With mlod first, the payload can end after the last coordinate that is used.
  bool use_sample_mlod(Instr& tex) const {
    if (!target_.has_sample_mlod || (tex.message != Message::kSample && tex.message != Message::kSampleC)) return false;
    if (is_zero(slot_of(tex, Slot::kMlod))) return false;
    for (const Slot offset : {Slot::kOffsetU, Slot::kOffsetV, Slot::kOffsetR}) {
      if (!slot_of(tex, offset).def->is_const()) return false;
    }
    change_message(tex, tex.message == Message::kSample ? Message::kSampleMlod : Message::kSampleCMlod);
    return true;
  }

  // (e)
  bool use_ld_l(Instr& tex) const {
    const bool allowed = target_.has_ld_l && target_.driver_allows_ld_l && shader_allows_ld_l_;
    if (!allowed || tex.message != Message::kLd) return false;
    change_message(tex, Message::kLdL);
    return true;
  }

  const Target& target_;
  bool shader_allows_ld_l_;
  InstrMap<Instr*> widened_;
};

bool run(Shader& shader, const PassContext& context) {
  const bool allows_ld_l = std::ranges::count(shader.attributes, "no_ld_l", &Attribute::name) == 0;
  return for_each_function(shader, [&](Function& function) {
    Rewriter rewriter(function, context.target(), allows_ld_l);
    bool progress = false;
    for (Instr* instr : function.instructions()) progress |= instr->op == Op::kTexture && rewriter.rewrite(*instr);
    return progress;
  });
}

Option target_switch(std::string_view name, bool Target::* field, std::string_view summary) {
  return {.name = name, .summary = summary, .target_switch = field};
}

}  // namespace

Pass opt_sampler_pass() {
  return {
      .name = "opt_sampler",
      .summary = "Re-encode sampler messages in the forms that the target prefers",
      .contract = {.precision = true, .sampler = true},
      .options =
          {
              target_switch("wide_cube_coordinates", &Target::wide_cube_coordinates,
                            "Compute f16 cube coordinates in f32 and round once"),
              target_switch("pack_samples", &Target::pack_samples, "Pack a cube sample's layer into its lod or bias"),
              target_switch("pack_gathers", &Target::pack_gathers, "Pack a cube gather's layer into its lod or bias"),
              target_switch("mlod_in_ai", &Target::mlod_in_ai, "Move the mlod of a biased sample into the ai slot"),
              target_switch("keep_mlod_slot", &Target::keep_mlod_slot, "Keep the old mlod slot of sample_b as well"),
              target_switch("has_sample_mlod", &Target::has_sample_mlod, "Use sample_mlod and sample_c_mlod"),
              target_switch("has_ld_l", &Target::has_ld_l, "Use ld_l for ld"),
              target_switch("driver_allows_ld_l", &Target::driver_allows_ld_l, "The driver's own switch for ld_l"),
          },
      .run = run,
      .rounds_to_nearest = true};
}

}  // namespace lockstep::passes
