// Image instructions. Sampling, gathering, fetching and queries become sampler messages; storage images are memory.
#include <algorithm>
#include <array>

#include "ir/access.h"
#include "ir/sampler.h"
#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

using Extra = spv::ImageOperandsShift;

enum class Action : uint8_t { kSample, kGather, kFetch };

struct Form {
  Code code;
  Code sparse;
  Action action;
  bool compares = false;
  bool projects = false;
};

constexpr Form kForms[] = {
    {Code::OpImageSampleImplicitLod, Code::OpImageSparseSampleImplicitLod, Action::kSample},
    {Code::OpImageSampleExplicitLod, Code::OpImageSparseSampleExplicitLod, Action::kSample},
    {Code::OpImageSampleDrefImplicitLod, Code::OpImageSparseSampleDrefImplicitLod, Action::kSample, true},
    {Code::OpImageSampleDrefExplicitLod, Code::OpImageSparseSampleDrefExplicitLod, Action::kSample, true},
    {Code::OpImageSampleProjImplicitLod, Code::OpNop, Action::kSample, false, true},
    {Code::OpImageSampleProjExplicitLod, Code::OpNop, Action::kSample, false, true},
    {Code::OpImageSampleProjDrefImplicitLod, Code::OpNop, Action::kSample, true, true},
    {Code::OpImageSampleProjDrefExplicitLod, Code::OpNop, Action::kSample, true, true},
    {Code::OpImageGather, Code::OpImageSparseGather, Action::kGather},
    {Code::OpImageDrefGather, Code::OpImageSparseDrefGather, Action::kGather, true},
    {Code::OpImageFetch, Code::OpImageSparseFetch, Action::kFetch},
};

Operand descriptor_index(Context& c, const Pointer& handle) {
  return handle.indices.empty() ? c.b.i32(0) : handle.indices[0];
}

// "If only one is decorated, the sampling instruction can behave either as if both were decorated or neither."
Operand as_declared(Instr* read) {
  const Variable& image = *read->variable;
  return is_relaxed(image.precision) ? Context::relax_result(read, element_of(image).is_unsigned) : read;
}

// What is asked of a texture, before it is laid out as a message.
class Request {
 public:
  Request(Context& c, Id image) : c_(c), texture_(c.pointer(image)), sampler_(c.handle(image).sampler) {
    set(Slot::kTextureIndex, descriptor_index(c, texture_));
    set(Slot::kSamplerIndex, descriptor_index(c, sampler_));
  }

  MemoryOperands operands;

  const Variable& texture() const { return *texture_.variable; }
  bool has(Slot slot) const { return get(slot).def != nullptr; }
  const Operand& get(Slot slot) const { return slots_[static_cast<size_t>(slot)]; }
  // The components of `value` go to `first` and the slots after it.
  void set(Slot first, Operand value) {
    if (value.type().is_int()) value = c_.to_i32(value, true);
    for (int i = 0; i < value.components; ++i) slots_[static_cast<size_t>(first) + i] = value.component(i);
  }

  // Reads the Image Operands at `first`. Returns the four offsets of a gather, if it has them.
  Leaves read_extras(const Inst& inst, size_t first) {
    Leaves offsets;
    size_t next = first + 1;
    for (uint32_t mask = first < inst.args.size() ? inst[first] : 0; mask != 0; mask &= mask - 1) {
      const auto extra = static_cast<Extra>(std::countr_zero(mask));
      if (extra == Extra::Grad) {
        set(Slot::kDuDx, c_.leaf(inst[next++]));
        set(Slot::kDuDy, c_.leaf(inst[next++]));
      } else if (extra == Extra::ConstOffsets || extra == Extra::Offsets) {
        offsets = c_.leaves(inst[next++]);
      } else if (extra == Extra::MakeTexelAvailable || extra == Extra::MakeTexelVisible) {
        operands.flags |= kCoherent;
        operands.scope = static_cast<uint8_t>(c_.module.constant(inst[next++], "a scope"));
      } else if (extra == Extra::NonPrivateTexel) {
        operands.flags |= kNonPrivate;
      } else if (extra == Extra::VolatileTexel) {
        operands.is_volatile = true;
      } else if (const std::optional<Slot> slot = slot_of(extra)) {
        set(*slot, c_.leaf(inst[next++]));
      }
    }
    return offsets;
  }

  Operand send(Message message, Type type, uint8_t channel = 0) {
    if (operands.flags != 0 || operands.is_volatile)
      refuse("operands of the memory model on a sampled image or an attachment");
    const MessageInfo& layout = info(message);
    Leaves sources(layout.payload.size(), c_.b.integer(layout.integer_payload ? kI32 : kF32, 0));
    sources.resize(sources.size() + kTrailingSlots.size(), c_.b.i32(0));
    for (size_t slot = 0; slot < kSlotCount; ++slot) {
      if (slots_[slot].def == nullptr) continue;
      const std::optional<size_t> source = find_slot(message, static_cast<Slot>(slot));
      if (!source) refuse(cat("an image operand that the message ", layout.name, " has no place for"));
      sources[*source] = slots_[slot];
    }
    const bool marks_sampler = !texture_.non_uniform && sampler_.non_uniform_index;
    Instr* tex =
        c_.emit({.op = Op::kTexture,
                 .type = type,
                 .flags = static_cast<uint16_t>(texture_.flags() | (marks_sampler ? kNonUniformSamplerIndex : 0) |
                                                (type.is_bool() ? kResidency : 0)),
                 .message = message,
                 .channel = channel,
                 .variable = texture_.variable,
                 .sampler = sampler_.variable},
                sources);
    return layout.is_query() ? tex : as_declared(tex);
  }

 private:
  // Nothing for one that changes nothing here.
  std::optional<Slot> slot_of(Extra extra) const {
    if (extra == Extra::Bias) return Slot::kBias;
    if (extra == Extra::Lod) return Slot::kLod;
    if (extra == Extra::ConstOffset || extra == Extra::Offset) return Slot::kOffsetU;
    if (extra == Extra::Sample) return Slot::kSampleIndex;
    if (extra == Extra::MinLod) return Slot::kMlod;
    if (extra == Extra::Nontemporal) return std::nullopt;
    const DataType& texel = texture().is_descriptor_array() ? texture().type.parts[0] : texture().type;
    if (extra == (texel.is_unsigned ? Extra::ZeroExtend : Extra::SignExtend)) return std::nullopt;
    refuse("image operand SignExtend or ZeroExtend against the texel's sign");
  }

  Context& c_;
  const Pointer& texture_;
  const Pointer& sampler_;
  std::array<Operand, kSlotCount> slots_;
};

Message choose_message(const Request& request, const Form& form) {
  const bool biased = request.has(Slot::kBias);
  const bool at_level = request.has(Slot::kLod);
  if (form.action == Action::kFetch) return request.has(Slot::kSampleIndex) ? Message::kLdMs : Message::kLd;
  if (form.action == Action::kGather) {
    if (form.compares) return Message::kGather4C;
    return at_level ? Message::kGather4L : biased ? Message::kGather4B : Message::kGather4;
  }
  if (request.has(Slot::kDuDx)) return form.compares ? Message::kSampleDC : Message::kSampleD;
  if (at_level) return form.compares ? Message::kSampleLC : Message::kSampleL;
  if (!form.compares) return biased ? Message::kSampleB : Message::kSample;
  if (!biased) return Message::kSampleC;
  return request.has(Slot::kMlod) ? Message::kSampleBCMlod : Message::kSampleBC;
}

// With four offsets, each gather gives only its texel (i0, j0), which is its last component.
Operand send_each(Context& c, Request& request, Message message, Type type, uint8_t channel, const Leaves& offsets) {
  if (offsets.empty()) return request.send(message, type, channel);
  Leaves results;
  for (const Operand& offset : offsets) {
    request.set(Slot::kOffsetU, offset);
    results.push_back(request.send(message, type, channel).component(type.components - 1));
  }
  const Operand all = c.compose(results);
  return type.is_bool() ? c.fold(Op::kIand, all) : all;
}

Leaves sample(Context& c, const Inst& inst, const Form& form) {
  Request request(c, inst[0]);
  const int count = coordinate_count(request.texture());
  const Operand given = c.leaf(inst[1]);
  const auto projected = [&](Operand x) { return form.projects ? c.div(x, given.component(count)) : x; };
  request.set(Slot::kU, projected(first_components(given, count)));
  if (form.compares) request.set(Slot::kRef, projected(c.leaf(inst[2])));
  const bool has_channel = form.action == Action::kGather && !form.compares;
  const uint32_t channel = has_channel ? c.module.constant(inst[2], "a gather's component") : 0;
  if (channel >= kMaxComponents) refuse(cat("a gather of component ", channel));
  const Leaves offsets = request.read_extras(inst, has_channel || form.compares ? 3 : 2);

  const Message message = choose_message(request, form);
  const auto send = [&](Type type) { return send_each(c, request, message, type, channel, offsets); };
  if (inst.code != form.sparse) return {send(c.result_type())};
  const std::vector<Type> types = c.types.leaves(inst.type);
  return {c.residency_codes.emplace_back(c.op(Op::kB2i, {send(kBool)}, types[0]).def), send(types[1])};
}

Leaves texel_indices(Context& c, const Pointer& handle, Id coordinate, Operand sample) {
  if (handle.variable == nullptr) refuse("an image that is not known");
  Leaves indices = {descriptor_index(c, handle)};
  const int count = texel_coordinate_count(*handle.variable);
  if (c.leaf(coordinate).components < count) refuse("a texel coordinate with too few components");
  indices.append_range(components_of(c.to_i32(first_components(c.leaf(coordinate), count), true)));
  indices.resize(kImageIndices, c.b.i32(0));
  if (sample.def != nullptr) indices.back() = sample;
  return indices;
}

// A load if `texel` is empty, and otherwise a store.
Operand access_texel(Context& c, const Inst& inst, Leaves texel) {
  Request request(c, inst[0]);
  request.read_extras(inst, texel.empty() ? 2 : 3);
  if (request.has(Slot::kLod) || request.has(Slot::kOffsetU)) refuse(cat(inst.name(), " with a level or an offset"));
  const Pointer& image = c.pointer(inst[0]);
  Leaves sources = texel_indices(c, image, inst[1], request.get(Slot::kSampleIndex));
  InstrData data{.op = Op::kStore, .flags = image.flags(), .variable = image.variable};
  if (texel.empty()) {
    data.op = Op::kLoad;
    data.type = c.result_type().with_components(4);
  } else {
    // The image's format has no more components than are written.
    texel.resize(4, c.integer(texel[0], 0));
    const Operand value = c.compose(texel);
    sources.push_back(is_relaxed(image.variable->precision) ? c.relaxed(value, element_of(*image.variable).is_unsigned)
                                                            : value);
  }
  return as_declared(c.emit_access(data, request.operands, sources));
}

// Each fragment reads its own texel, so the request names the fragment, by the bits of its position.
Operand read_attachment(Context& c, const Inst& inst) {
  const Operand offset = c.leaf(inst[1]);
  if (!offset.def->is_const() || offset.constant_bits() != Bits{}) refuse("an input attachment read at an offset");
  Request request(c, inst[0]);
  request.read_extras(inst, 2);
  request.set(Slot::kU, c.bitcast(fragment_position(c), kI32.with_components(2)));
  return request.send(request.has(Slot::kSampleIndex) ? Message::kLdMs : Message::kLd,
                      c.result_type().with_components(4));
}

Operand read(Context& c, const Inst& inst) {
  const bool is_attachment = c.pointer(inst[0]).variable->dimension == Dimension::kSubpass;
  return first_components(is_attachment ? read_attachment(c, inst) : access_texel(c, inst, {}),
                          c.result_type().components);
}

Operand query(Context& c, const Inst& inst, Message message) {
  Request request(c, inst[0]);
  if (inst.code == Code::OpImageQuerySizeLod) request.set(Slot::kLod, c.leaf(inst[1]));
  if (message == Message::kQueryLod)
    request.set(Slot::kU, first_components(c.leaf(inst[1]), axis_count(request.texture())));
  if (c.result_type().bits != 32) refuse(cat(inst.name(), " with a result that is not 32 bits wide"));
  return request.send(message, c.result_type());
}

// The image that a pointer leads to: a descriptor, or whichever one a variable holds.
Pointer image_at(Context& c, Id pointer) {
  const Pointer& at = c.pointer(pointer);
  if (at.variable == nullptr || at.variable->storage != Storage::kLocal) return at;
  throw Undecided{pointer, true};
}

Leaves translate(Context& c, const Inst& inst) {
  for (const Form& form : kForms) {
    if (inst.code == form.code || inst.code == form.sparse) return sample(c, inst, form);
  }
  switch (inst.code) {
    case Code::OpImageRead:
      return {read(c, inst)};
    case Code::OpImageSparseTexelsResident:
      return {c.residency_tests.emplace_back(c.op(Op::kI2b, c.arguments()).def)};
    case Code::OpImageQuerySize:
    case Code::OpImageQuerySizeLod:
      return {query(c, inst, Message::kSize)};
    case Code::OpImageQueryLod:
      return {query(c, inst, Message::kQueryLod)};
    case Code::OpImageQueryLevels:
      return {query(c, inst, Message::kLevels)};
    case Code::OpImageQuerySamples:
      return {query(c, inst, Message::kSamples)};
    default:
      return {};
  }
}

}  // namespace

Operand fragment_position(Context& c) {
  Instr* position = c.b.load(c.interface.frag_coord());
  if (is_relaxed(position->precision)) position->precision = Precision::kHigh;
  return first_components(position, 2);
}

bool import_image(Context& c, const Inst& inst) {
  if (inst.code == Code::OpSampledImage) {
    c.define(Value{.pointer = c.pointer(inst[0]), .sampler = c.pointer(inst[1])});
  } else if (inst.code == Code::OpImage) {
    c.define(Value{.pointer = c.pointer(inst[0])});
  } else if (inst.code == Code::OpImageTexelPointer) {
    Pointer texel = image_at(c, inst[0]);
    texel.indices = texel_indices(c, texel, inst[1], c.to_i32(c.leaf(inst[2]), true));
    texel.pointee = c.module.def(inst.type)[1];
    c.define(Value{.pointer = std::move(texel)});
  } else if (inst.code == Code::OpImageWrite) {
    access_texel(c, inst, components_of(c.leaf(inst[2])));
  } else {
    return c.define_if_any(translate(c, inst));
  }
  return true;
}

}  // namespace lockstep::spirv
