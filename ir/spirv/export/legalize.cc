#include "ir/spirv/export/legalize.h"

#include <algorithm>
#include <optional>

#include "ir/builder.h"
#include "ir/sampler.h"
#include "ir/spirv/vocabulary.h"
#include "ir/transform/expand.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

using Rewrite = std::optional<Operand>;

constexpr Type kBallotType = kI32.with_components(4);

Builder builder_like(Builder b, const Instr& instr) {
  b.flags = instr.flags & (kExact | kPreserve | kFlush | kUnsigned);
  b.precision = may_be_relaxed(instr.op) ? instr.precision : Precision::kNone;
  return b;
}

void expand_modifiers(Instr& instr) {
  Builder b = Builder::before(&instr);
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    const Operand source = instr.src(i);
    if (!source.has_modifier()) continue;
    Operand value = Operand(source.def).select(source.swizzle, source.components);
    if (source.abs) value = b.op(Op::kFabs, {value});
    if (source.neg) value = b.op(Op::kFneg, {value});
    instr.set_src(i, source.invert ? b.inot(value) : value);
  }
}

void expand_clamp(Instr& instr) {
  if (instr.clamp == Clamp::kNone) return;
  Builder b = builder_like(Builder::after(&instr), instr);
  if (!instr.info().has(kArithmetic)) b.flags &= ~kFlush;  // There it means nothing, and a clamp does not flush.
  const double low = instr.clamp == Clamp::kSigned ? -1 : 0;
  Instr* first = instr.clamp == Clamp::kSat ? b.fsat(&instr) : b.op(Op::kFmax, {&instr, b.real(instr.type, low)});
  instr.replace_uses(instr.clamp == Clamp::kSigned ? b.op(Op::kFmin, {first, b.real(instr.type, 1)}) : first, first);
  instr.clamp = Clamp::kNone;
}

// Whether operations.cc writes this ALU opcode as one instruction.
bool has_instruction(Op op) {
  using enum Op;
  constexpr std::array kWritten = {kMov,  kBcsel,     kBitcast,    kF2f16,    kF2f16Rtne, kF2f32,    kF2f64,   kF2fmp,
                                   kFsat, kUaddCarry, kUsubBorrow, kUmulHigh, kImulHigh,  kFrexpSig, kFrexpExp};
  return std::ranges::contains(kWritten, op) || find_twin(plain_twins(), op) != nullptr ||
         std::ranges::contains(extended_twins(), op, &ExtendedTwin::op);
}

// Writes what stands for one instruction in front of it.
class Expander {
 public:
  explicit Expander(Instr& instr)
      : instr_(instr), type_(instr.type), b_(builder_like(Builder::before(&instr), instr)) {}

  Rewrite expand() {
    if (instr_.is(OpClass::kAlu)) return alu();
    if (instr_.op == Op::kTexture) return texture();
    if (interpolation_of(instr_) != nullptr) instr_.set_src(1, b_.integer(src(1).type(), 0));  // See drop_position().
    if (instr_.is(OpClass::kDerivative) && type_.bits == 16) {
      return b_.op(Op::kF2f16, {b_.op(instr_.op, {b_.op(Op::kF2f32, {src(0)})})});
    }
    return lanes();
  }

 private:
  const Operand& src(size_t index) const { return instr_.src(index); }
  Operand resize(Operand x, int bits, Op op = Op::kU2u) { return b_.op(op, {x}, kI32.with_bits(bits)); }
  Operand shift(Op op, Operand x, int amount) { return b_.op(op, {x, b_.i32(amount)}); }
  Operand high_half(Operand x) { return resize(shift(Op::kUshr, x, x.type().bits / 2), x.type().bits / 2); }
  Operand pack(Operand low, Operand high) {
    const int bits = low.type().bits;
    const Operand wide = resize(low, 2 * bits);
    return b_.ior(wide, shift(Op::kIshl, resize(high, 2 * bits), bits));
  }
  Operand is_zero(Operand x) { return b_.ieq(x, b_.integer(x.type(), 0)); }

  Operand scalarise() {
    std::vector<Operand> results;
    for (int c = 0; c < type_.components; ++c) {
      std::vector<Operand> sources;
      for (const Operand& source : instr_.srcs()) sources.push_back(source.component(c));
      results.emplace_back(b_.op(instr_.op, sources));
    }
    return b_.vec(results);
  }

  Rewrite alu() {
    using enum Op;
    switch (instr_.op) {
      case kFrcp:
        return b_.fdiv(b_.real(type_, 1), src(0));
      case kInand:
      case kInor:
      case kInxor:
        return b_.inot(b_.op(instr_.op == kInand ? kIand : instr_.op == kInor ? kIor : kIxor, {src(0), src(1)}));
      case kIandnot:
      case kIornot:
        return b_.op(instr_.op == kIandnot ? kIand : kIor, {src(0), b_.inot(src(1))});
      case kIxor:
        return type_.is_bool() ? Rewrite(b_.op(kIne, {src(0), src(1)})) : std::nullopt;
      case kB2f:
        return b_.bcsel(src(0), b_.real(type_, 1), b_.real(type_, 0));
      case kB2i:
        return b_.bcsel(src(0), b_.integer(type_, 1), b_.integer(type_, 0));
      case kF2b:
      case kI2b:
        return b_.op(instr_.op == kF2b ? kFneu : kIne, {src(0), b_.integer(src(0).type(), 0)});
      case kI2imp:
        return resize(src(0), 16);
      case kPack16:
      case kPack32:
      case kPack64:
        return type_.components == 1 ? std::nullopt : Rewrite(pack(src(0), src(1)));
      case kUnpack16High:
      case kUnpack32High:
      case kUnpack64High:
        return type_.components == 1 ? std::nullopt : Rewrite(high_half(src(0)));
      case kPackHalf:
      case kUnpackHalfX:
      case kUnpackHalfY:
        return type_.components > 1 ? Rewrite(scalarise()) : std::nullopt;
      case kBitCount:
      case kFindLsb:
      case kUfindMsb:
      case kIfindMsb:
      case kBitfieldReverse:
        return whole_word();
      case kUbitfieldExtract:
      case kIbitfieldExtract:
      case kBitfieldInsert:
        return bit_field();
      default:
        break;
    }
    const bool converts_nothing = (instr_.info().has(kConversion) || instr_.op == kBitcast) && src(0).type() == type_;
    if (converts_nothing) return src(0);
    return has_instruction(instr_.op) ? std::nullopt : Rewrite(expand_formula(b_, instr_));
  }

  // Vulkan counts, finds and reverses bits only in 32-bit words.
  Rewrite whole_word() {
    const Op op = instr_.op;
    const int bits = src(0).type().bits;
    if (bits == 32) return std::nullopt;
    if (bits < 32) {
      const Operand result = b_.op(op, {resize(src(0), 32, op == Op::kIfindMsb ? Op::kI2i : Op::kU2u)});
      return op == Op::kBitfieldReverse ? resize(shift(Op::kUshr, result, 32 - bits), bits) : result;
    }
    if (op == Op::kIfindMsb) return b_.op(Op::kUfindMsb, {b_.op(Op::kIxor, {src(0), shift(Op::kIshr, src(0), 63)})});
    const Operand low = resize(src(0), 32);
    const Operand high = high_half(src(0));
    const Operand of_low = b_.op(op, {low});
    const Operand of_high = b_.op(op, {high});
    if (op == Op::kBitCount) return b_.iadd(of_low, of_high);
    if (op == Op::kBitfieldReverse) return pack(of_high, of_low);
    const Operand in_high = b_.ior(of_high, b_.i32(32));  // -1 stays -1.
    return op == Op::kFindLsb ? b_.bcsel(is_zero(low), in_high, of_low) : b_.bcsel(is_zero(high), of_low, in_high);
  }

  // There the same holds, and all components share one offset and one count.
  Rewrite bit_field() {
    const size_t values = instr_.num_srcs() - 2;
    if (type_.bits == 64) return wide_bit_field(src(values), src(values + 1));
    if (type_.bits < 32) {
      std::vector<Operand> sources(instr_.srcs().begin(), instr_.srcs().end());
      for (size_t i = 0; i < values; ++i) sources[i] = resize(sources[i], 32);
      return resize(b_.op(instr_.op, sources), type_.bits);
    }
    const auto is_splat = [](const Operand& x) { return x == x.splat(0, x.components); };
    return is_splat(src(values)) && is_splat(src(values + 1)) ? std::nullopt : Rewrite(scalarise());
  }

  Operand wide_bit_field(Operand offset, Operand count) {
    const Operand spare = b_.op(Op::kIsub, {b_.i32(64), count});
    const Operand is_empty = is_zero(count);
    if (instr_.op != Op::kBitfieldInsert) {
      const Operand on_top = b_.op(Op::kIshl, {src(0), b_.op(Op::kIsub, {spare, offset})});
      const Operand field = b_.op(instr_.op == Op::kIbitfieldExtract ? Op::kIshr : Op::kUshr, {on_top, spare});
      return b_.bcsel(is_empty, b_.integer(type_, 0), field);
    }
    const Operand mask = b_.op(Op::kIshl, {b_.op(Op::kUshr, {b_.integer(type_, ~uint64_t{0}), spare}), offset});
    const Operand kept = b_.iand(src(0), b_.inot(mask));
    return b_.bcsel(is_empty, src(0), b_.ior(kept, b_.iand(b_.op(Op::kIshl, {src(1), offset}), mask)));
  }

  Operand mask(Op op, Type type) { return b_.emit({.op = op, .type = type}); }

  Operand narrow_mask() {
    const Operand words = instr_.op == Op::kBallot ? b_.ballot(src(0), kBallotType) : mask(instr_.op, kBallotType);
    if (type_.bits == 32) return words.select({0, 1, 2, 3}, type_.components);
    return pack(words.select({0, 2}, type_.components), words.select({1, 3}, type_.components));
  }

  Operand count_below() {
    const Operand counts = b_.bit_count(b_.iand(src(0), mask(Op::kMaskLt, src(0).type())));
    Operand sum = counts.component(0);
    for (int c = 1; c < counts.components; ++c) sum = b_.iadd(sum, counts.component(c));
    return b_.iadd(sum, src(1));
  }

  Operand swizzled_lane() {
    const Operand lane = b_.op(Op::kLaneId, {});
    const uint32_t pattern = instr_.pattern;
    if (instr_.op == Op::kQuadSwizzle) {
      const Operand chosen = b_.op(Op::kUshr, {b_.i32(pattern), shift(Op::kIshl, b_.iand(lane, b_.i32(3)), 1)});
      const Operand quad = b_.iand(lane, b_.i32(~3U));
      return b_.ior(quad, b_.iand(chosen, b_.i32(3)));
    }
    const Operand kept = b_.ior(b_.iand(lane, b_.i32(pattern | ~31U)), b_.i32((pattern >> 5) & 31));
    return b_.op(Op::kIxor, {kept, b_.i32((pattern >> 10) & 31)});
  }

  Operand swizzle_lanes() {
    const Operand lane = swizzled_lane();
    const Operand value = b_.op(Op::kShuffle, {src(0), lane});
    if (instr_.has(kFetchInactive)) return value;
    const Operand words = b_.ballot(b_.boolean(true), kBallotType);
    Operand word = words.component(0);
    for (int i = 1; i < 4; ++i) word = b_.bcsel(b_.op(Op::kUge, {lane, b_.i32(32 * i)}), words.component(i), word);
    const Operand bit = b_.iand(b_.op(Op::kUshr, {word, b_.iand(lane, b_.i32(31))}), b_.i32(1));
    return b_.bcsel(is_zero(bit), b_.integer(type_, 0), value);
  }

  Rewrite lanes() {
    const Op op = instr_.op;
    if (op == Op::kMbcnt) return count_below();
    if (op == Op::kQuadSwizzle || op == Op::kMaskedSwizzle) return swizzle_lanes();
    const bool is_mask = op == Op::kBallot || (instr_.is(OpClass::kLane) && instr_.info().signature.empty());
    if (is_mask && type_ != kBallotType) return narrow_mask();
    if (op == Op::kMaskAll) return b_.op(Op::kIor, {mask(Op::kMaskLt, type_), mask(Op::kMaskGe, type_)});
    return std::nullopt;
  }

  // The importer names the fragment by its position; SPIR-V leaves that unsaid.
  void drop_position() {
    for (const int axis : {0, 1}) {
      const size_t slot = *find_slot(instr_.message, axis == 0 ? Slot::kU : Slot::kV);
      const bool is_cast = src(slot).def->op == Op::kBitcast;
      const Operand read = is_cast ? src(slot).through(src(slot).def->src(0)) : src(slot);
      if (!is_cast || read.def->op != Op::kLoad || read.def->variable->builtin != "FragCoord" ||
          read.swizzle[0] != axis) {
        refuse("an input attachment read anywhere but at the fragment");
      }
      instr_.set_src(slot, b_.i32(0));
    }
  }

  Rewrite texture() {
    if (instr_.has(kPackedLayer) || instr_.has(kMlodInAi)) {
      refuse(cat(info(instr_.message).name, " with ",
                 instr_.has(kPackedLayer) ? "a packed layer" : "mlod in the ai slot",
                 ", which only its target decodes; export the shader before opt_sampler, or for --target generic"));
    }
    if (instr_.variable->dimension == Dimension::kSubpass && info(instr_.message).family != Message::kSamples) {
      if (instr_.message != Message::kLd && instr_.message != Message::kLdL && instr_.message != Message::kLdMs) {
        refuse(cat(info(instr_.message).name, " of an input attachment"));
      }
      drop_position();
    }
    for (size_t i = 0; i < instr_.num_srcs(); ++i) {
      if (src(i).type() != kF16) continue;
      const bool is_const = src(i).def->is_const();
      instr_.set_src(i,
                     is_const ? b_.real(kF32, to_double(src(i).constant_bits()[0], 16)) : b_.op(Op::kF2f32, {src(i)}));
    }
    return std::nullopt;
  }

  Instr& instr_;
  Type type_;
  Builder b_;
};

}  // namespace

void legalize_operations(Function& function) {
  for (Instr* instr : function.instructions()) {
    expand_modifiers(*instr);
    expand_clamp(*instr);
  }
  // What an expansion writes may need expanding too.
  for (std::vector<Instr*> pending = function.instructions(); !pending.empty();) {
    Instr* instr = pending.back();
    pending.pop_back();
    const Instr* before = instr->prev();
    const Rewrite rewrite = Expander(*instr).expand();
    for (Instr* written = instr->prev(); written != before; written = written->prev()) pending.push_back(written);
    if (!rewrite) continue;
    instr->replace_uses(*rewrite);
    function.erase(instr);
  }
}

}  // namespace lockstep::spirv
