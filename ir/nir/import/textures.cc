// Texture instructions. One on a variable is a sampler message. With the driver's handles 24.3's text loses even the
// dimension, so those are unknown functions, as are a vendor's.

#include <algorithm>
#include <array>

#include "ir/access.h"
#include "ir/nir/import/context.h"
#include "ir/sampler.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

struct Operation {
  std::string_view name;
  Message plain;
  Message comparing;
};

constexpr Operation kOperations[] = {{"tex", Message::kSample, Message::kSampleC},
                                     {"txb", Message::kSampleB, Message::kSampleBCMlod},
                                     {"txl", Message::kSampleL, Message::kSampleLC},
                                     {"txd", Message::kSampleD, Message::kSampleDC},
                                     {"txf", Message::kLd, Message::kLd},
                                     {"txf_ms", Message::kLdMs, Message::kLdMs},
                                     {"tg4", Message::kGather4, Message::kGather4C},
                                     {"lod", Message::kQueryLod, Message::kQueryLod},
                                     {"txs", Message::kSize, Message::kSize},
                                     {"query_levels", Message::kLevels, Message::kLevels},
                                     {"texture_samples", Message::kSamples, Message::kSamples}};

constexpr std::pair<std::string_view, Slot> kRoles[] = {
    {"coord", Slot::kU}, {"comparator", Slot::kRef}, {"offset", Slot::kOffsetU}, {"bias", Slot::kBias},
    {"lod", Slot::kLod}, {"min_lod", Slot::kMlod},   {"ddx", Slot::kDuDx},       {"ms_index", Slot::kSampleIndex},
    {"ddy", Slot::kDuDy}};

constexpr auto kPlainKeys =
    std::to_array<std::string_view>({"dest_type", "gather_component", "sparse", "texture non-uniform",
                                     "sampler non-uniform", "1D", "2D", "3D", "Cube", "Rect", "Buf", "2D-MSAA"});

using Slots = std::array<Operand, kSlotCount>;

const Source* find_source(const Context& c, std::string_view role) {
  const auto found = std::ranges::find(c.at->sources, role, &Source::role);
  return found != c.at->sources.end() ? &*found : nullptr;
}

Resource resource_in(Context& c, const Source& source) {
  return resource_of(c, c.pointer(&source - c.at->sources.data()));
}

Instr* send(Context& c, InstrData data, const Slots& slots) {
  const MessageInfo& layout = info(data.message);
  Operands sources;
  for (const Slot slot : layout.payload)
    sources.push_back(c.b.integer(layout.integer_payload || slot == Slot::kSampleIndex ? kI32 : kF32, 0));
  for (size_t i = 0; i < kTrailingSlots.size(); ++i) sources.push_back(c.b.i32(0));
  for (size_t slot = 0; slot < kSlotCount; ++slot) {
    if (slots[slot].def == nullptr) continue;
    const std::optional<size_t> source = find_slot(data.message, static_cast<Slot>(slot));
    if (!source) c.refuse(cat(c.at->name, " with these sources"));
    Operand& place = sources[*source];
    if (place.type().is_int()) {
      place = c.resize(slots[slot], 32);
    } else {
      place = c.as_float(slots[slot]);
      if (place.type().bits == 16) place = c.op(Op::kF2f32, {place});
    }
  }
  data.op = Op::kTexture;
  data.flags |= kNonUniform;
  return c.b.emit(data, sources);
}

Slots read_slots(Context& c, const Variable& texture) {
  Slots slots;
  for (const auto& [role, first] : kRoles) {
    const Source* source = find_source(c, role);
    const Value value = source != nullptr ? c.value(*source) : Value();
    const bool is_vector = first == Slot::kOffsetU || first == Slot::kDuDx || first == Slot::kDuDy;
    if (value.size() > (first == Slot::kU ? 4 : (is_vector ? 3 : 1)))
      c.reject(cat("the ", role, " has too many components"));
    std::ranges::copy(value, slots.begin() + static_cast<size_t>(first));
  }
  if (const Source* projector = find_source(c, "projector")) {
    const auto project = [&](Operand& slot) {
      if (slot.def != nullptr) slot = c.alu("fdiv", slot.type().bits, {slot, c.value(*projector)[0]});
    };
    for (int i = 0; i < axis_count(texture); ++i) project(slots[i]);
    project(slots[static_cast<size_t>(Slot::kRef)]);
  }
  return slots;
}

// With four offsets, each gather gives only its texel (i0, j0), which is its last component.
Operand ask(Context& c, const InstrData& data, Slots slots, int component) {
  if (c.at->constants.empty()) return Operand(send(c, data, slots)).component(component);
  for (const size_t axis : {0, 1})
    slots[static_cast<size_t>(Slot::kOffsetU) + axis] = c.b.i32(c.at->constants[(2 * component) + axis]);
  return Operand(send(c, data, slots)).component(data.type.components - 1);
}

void translate_message(Context& c, const Operation& operation, const Source& deref) {
  const Resource texture = resource_in(c, deref);
  Slots slots = read_slots(c, *texture.variable);
  slots[static_cast<size_t>(Slot::kTextureIndex)] = texture.index;
  const auto has = [&](Slot slot) { return slots[static_cast<size_t>(slot)].def != nullptr; };
  InstrData data{.message = has(Slot::kRef) ? operation.comparing : operation.plain, .variable = texture.variable};
  if (data.message == Message::kGather4 && (has(Slot::kLod) || has(Slot::kBias)))
    data.message = has(Slot::kLod) ? Message::kGather4L : Message::kGather4B;
  data.channel = c.number("gather_component");
  if (const Source* given = find_source(c, "sampler_deref")) {
    const Resource sampler = resource_in(c, *given);
    if (sampler.variable->storage != Storage::kSampler && sampler.variable != texture.variable)
      c.refuse("the sampler of one texture on another");
    if (sampler.variable != texture.variable) data.sampler = sampler.variable;
    if (data.sampler != nullptr) slots[static_cast<size_t>(Slot::kSamplerIndex)] = sampler.index;
  }

  const int count = c.at->components - (c.has("sparse") ? 1 : 0);
  if (count > kMaxComponents || c.at->bits < 16) c.reject(cat(c.at->name, " has the wrong result"));
  const bool is_whole = !info(data.message).asks_shape() && data.message != Message::kQueryLod;
  data.type = Context::type_of(32, c.kind()).with_components(is_whole ? 4 : count);
  if (data.message == Message::kQueryLod) data.type.components = 2;
  const Operand all = c.at->constants.empty() ? send(c, data, slots) : Operand();
  c.define_each([&](int i) -> Operand {
    // A residency code is only ever asked whether it is resident.
    if (i == count) {
      InstrData question = data;
      question.type = kBool;
      question.flags = kResidency;
      if (!c.at->constants.empty()) c.refuse("a sparse gather with four offsets");
      return c.op(Op::kB2i, {send(c, question, slots)}, c.result_type());
    }
    if (i >= data.type.components) c.reject(cat(c.at->name, " has the wrong result"));
    const Operand part = all.def != nullptr ? all.component(i) : ask(c, data, slots, i);
    if (c.at->bits == 32) return part;
    return part.type().is_float() ? c.op(Op::kF2f16, {part}) : c.resize(part, c.at->bits);
  });
}

}  // namespace

Instr* ask_shape(Context& c, const Resource& resource, Message message, Operand level) {
  if (c.at->components > kMaxComponents) c.reject(cat(c.at->name, " has the wrong result"));
  Slots slots;
  slots[static_cast<size_t>(Slot::kLod)] = level;
  slots[static_cast<size_t>(Slot::kTextureIndex)] = resource.index;
  return send(c, {.type = kI32.with_components(c.at->components), .message = message, .variable = resource.variable},
              slots);
}

void translate_texture(Context& c) {
  const Operation* operation = std::ranges::find(kOperations, c.at->name, &Operation::name);
  const Source* deref = find_source(c, "texture_deref");
  const auto is_plain = [](const Source& source) {
    return source.role == "texture_deref" || source.role == "sampler_deref" || source.role == "projector" ||
           std::ranges::contains(kRoles, source.role, [](const auto& role) { return role.first; });
  };
  const auto is_known = [](const auto& key) { return std::ranges::contains(kPlainKeys, key.first); };
  if (operation != std::end(kOperations) && deref != nullptr && std::ranges::all_of(c.at->sources, is_plain) &&
      std::ranges::all_of(c.at->keys, is_known) && resource_in(c, *deref).variable->storage == Storage::kTexture)
    return translate_message(c, *operation, *deref);

  // An implicit level of detail comes from the coordinates in the rest of the quad.
  Value slopes;
  const bool is_implicit = c.at->name == "tex" || c.at->name == "txb" || c.at->name == "lod" || c.has("implicit lod");
  for (const std::string_view role : {"coord", "backend1"}) {
    const Source* source = is_implicit && c.shader.stage == Stage::kFragment ? find_source(c, role) : nullptr;
    for (const Operand& each : source != nullptr ? c.value(*source) : Value()) {
      for (const Op op : {Op::kDdx, Op::kDdy}) slopes.push_back(c.op(op, {c.as_float(each)}));
    }
  }
  define_as_unknown(c, slopes);
}

}  // namespace lockstep::nir
