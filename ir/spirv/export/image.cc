// Sampler messages and accesses to storage images.
#include <algorithm>

#include "ir/access.h"
#include "ir/sampler.h"
#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

using Extra = spv::ImageOperandsMask;

bool is_zero(const Operand& operand) { return operand.def->is_const() && operand.constant_bits()[0] == 0; }

// Integers become signed, as coordinates and offsets are.
Id gather(Emitter& e, std::span<const Operand> scalars) {
  const Type type = scalars[0].type().with_components(static_cast<int>(scalars.size()));
  if (std::ranges::all_of(scalars, [](const Operand& scalar) { return scalar.def->is_const(); })) {
    Bits bits{};
    for (size_t c = 0; c < scalars.size(); ++c) bits[c] = scalars[c].constant_bits()[0];
    return e.w.constant(type, bits, true);
  }
  Words parts;
  for (const Operand& scalar : scalars) parts.push_back(e.operand(scalar, true));
  return parts.size() == 1 ? parts[0] : e.emit(Code::OpCompositeConstruct, e.w.type(type, true), parts);
}

Id descriptor_pointer(Emitter& e, const Instr& instr, const Variable& variable, const Operand& index) {
  const Declared& declared = e.out.variables[&variable];
  if (!variable.is_descriptor_array()) return declared.id;
  const bool is_marked = instr.has(&variable == instr.sampler ? kNonUniformSamplerIndex : kNonUniformIndex);
  const Id element = is_marked ? marked_index(e, e.operand(index)) : e.operand(index);
  const Id pointer =
      e.emit(Code::OpAccessChain, e.w.pointer(declared.storage, declared.element), {declared.id, element});
  return mark_non_uniform(e, instr, variable, pointer);
}

Id load_descriptor(Emitter& e, const Instr& instr, const Variable& variable, const Operand& index) {
  const Id pointer = descriptor_pointer(e, instr, variable, index);
  return mark_non_uniform(e, instr, variable, e.emit(Code::OpLoad, e.out.variables[&variable].element, {pointer}));
}

// The ordinary instruction and its sparse twin.
struct Codes {
  Code plain;
  Code sparse;
};

class MessageWriter {
 public:
  MessageWriter(Emitter& e, const Instr& tex)
      : e_(e),
        tex_(tex),
        message_(info(tex.message)),
        texture_(*tex.variable),
        declared_(e.out.variables[tex.variable]),
        written_(tex.num_srcs()) {}

  Id write() {
    const Id result = info(tex_.message).is_query() ? query() : read();
    for (size_t i = 0; i < written_.size(); ++i) {
      if (!written_[i] && !is_zero(tex_.src(i)))
        refuse(cat(message_.name, " with a source that '", texture_.name, "' has no use for"));
    }
    return result;
  }

 private:
  bool has(Slot slot) const { return find_slot(tex_.message, slot).has_value(); }
  const Operand& peek(Slot slot) const { return tex_.src(*find_slot(tex_.message, slot)); }
  const Operand& take(Slot slot) {
    if (!has(slot)) refuse(cat(message_.name, " of a texture with that many coordinates"));
    written_[*find_slot(tex_.message, slot)] = true;
    return peek(slot);
  }
  std::vector<Operand> take(Slot first, int count) {
    std::vector<Operand> scalars;
    for (int i = 0; i < count; ++i) scalars.push_back(take(static_cast<Slot>(word(first) + i)));
    return scalars;
  }

  Id descriptor() { return load_descriptor(e_, tex_, texture_, take(Slot::kTextureIndex)); }

  Id image() {
    if (declared_.element == declared_.image) return descriptor();
    return mark_non_uniform(e_, tex_, texture_, e_.emit(Code::OpImage, declared_.image, {descriptor()}));
  }

  Id sampled_image() {
    if (tex_.sampler == nullptr) return descriptor();
    const Id both = e_.emit(Code::OpSampledImage, e_.w.shared(Code::OpTypeSampledImage, 0, {declared_.image}),
                            {image(), load_descriptor(e_, tex_, *tex_.sampler, take(Slot::kSamplerIndex))});
    return mark_non_uniform(e_, tex_, texture_.is_descriptor_array() ? texture_ : *tex_.sampler, both);
  }

  bool has_levels() const {
    return texture_.storage == Storage::kTexture && !texture_.multisampled && may_have_levels(texture_.dimension);
  }

  Id query() {
    e_.w.require(Capability::ImageQuery);
    const Id type = e_.w.type(tex_.type);
    if (tex_.has(kResidency)) refuse("the residency of a query");
    if (tex_.message == Message::kLevels) return e_.emit(Code::OpImageQueryLevels, type, {image()});
    if (tex_.message == Message::kSamples) return e_.emit(Code::OpImageQuerySamples, type, {image()});
    if (tex_.message == Message::kQueryLod) {
      return e_.emit_for(tex_, Code::OpImageQueryLod, type,
                         {sampled_image(), gather(e_, take(Slot::kU, axis_count(texture_)))});
    }
    const Type whole =
        kI32.with_components(coordinate_count(texture_) - (texture_.dimension == Dimension::kCube ? 1 : 0));
    if (tex_.type.components > whole.components) refuse("a size with more components than its texture has");
    const Id size = has_levels() ? e_.emit(Code::OpImageQuerySizeLod, e_.w.type(whole),
                                           {image(), e_.operand(take(Slot::kLod), true)})
                                 : e_.emit(Code::OpImageQuerySize, e_.w.type(whole), {image()});
    return e_.shorten(size, whole, tex_.type);
  }

  void add_offset(const auto& add) {
    if (is_zero(peek(Slot::kOffsetU)) && is_zero(peek(Slot::kOffsetV)) && is_zero(peek(Slot::kOffsetR))) return;
    const std::vector<Operand> offset = take(Slot::kOffsetU, axis_count(texture_));
    const bool is_const = std::ranges::all_of(offset, [](const Operand& scalar) { return scalar.def->is_const(); });
    if (!is_const) e_.w.require(Capability::ImageGatherExtended);
    add(is_const ? Extra::ConstOffset : Extra::Offset, gather(e_, offset));
  }

  // The Image Operands, in the order of their bits.
  Words extras() {
    Words words = {0};
    const auto add = [&](Extra extra, Id value) {
      words[0] |= word(extra);
      words.push_back(value);
    };
    if (has(Slot::kBias)) add(Extra::Bias, e_.operand(take(Slot::kBias)));
    if (has(Slot::kLod) && (has_levels() || !message_.integer_payload))
      add(Extra::Lod, e_.operand(take(Slot::kLod), true));
    if (message_.is_gather && words[0] != 0)
      e_.w.require(Capability::ImageGatherBiasLodAMD, "SPV_AMD_texture_gather_bias_lod");
    if (has(Slot::kDuDx)) {
      for (const Slot first : {Slot::kDuDx, Slot::kDuDy})
        add(Extra::Grad, gather(e_, take(first, axis_count(texture_))));
    }
    add_offset(add);
    if (has(Slot::kSampleIndex)) add(Extra::Sample, e_.operand(take(Slot::kSampleIndex), true));
    if (has(Slot::kMlod) && !is_zero(peek(Slot::kMlod))) {
      e_.w.require(Capability::MinLod);
      add(Extra::MinLod, e_.operand(take(Slot::kMlod)));
    }
    return words[0] == 0 ? Words{} : words;
  }

  Codes codes() const {
    using enum spv::Op;
    if (texture_.dimension == Dimension::kSubpass) return {OpImageRead, OpImageSparseRead};
    if (message_.integer_payload) return {OpImageFetch, OpImageSparseFetch};
    if (has(Slot::kRef)) {
      if (message_.is_gather) return {OpImageDrefGather, OpImageSparseDrefGather};
      if (message_.implicit_lod) return {OpImageSampleDrefImplicitLod, OpImageSparseSampleDrefImplicitLod};
      return {OpImageSampleDrefExplicitLod, OpImageSparseSampleDrefExplicitLod};
    }
    if (message_.is_gather) return {OpImageGather, OpImageSparseGather};
    if (message_.implicit_lod) return {OpImageSampleImplicitLod, OpImageSparseSampleImplicitLod};
    return {OpImageSampleExplicitLod, OpImageSparseSampleExplicitLod};
  }

  Id read() {
    Words operands = {message_.integer_payload ? image() : sampled_image(),
                      gather(e_, take(Slot::kU, coordinate_count(texture_)))};
    if (has(Slot::kRef)) {
      operands.push_back(e_.operand(take(Slot::kRef)));
    } else if (message_.is_gather) {
      operands.push_back(e_.w.u32(tex_.channel));
    }
    operands.append_range(extras());
    const DataType& texel = element_of(texture_);
    const Type whole = texel.value.with_components(has(Slot::kRef) && !message_.is_gather ? 1 : 4);
    const Id type = e_.w.type(whole, is_signed(texel));
    if (tex_.has(kResidency)) return residency(type, std::move(operands));
    const Type wanted = whole.with_components(tex_.type.components);
    if (wanted.components > whole.components || (wanted != tex_.type && !(wanted.is_float() && tex_.type.is_float()))) {
      refuse(cat(message_.name, " with a result of ", to_string(tex_.type), " from texels of ", to_string(whole)));
    }
    const Id all = e_.from_signed(e_.emit_for(tex_, codes().plain, type, std::move(operands)), whole, is_signed(texel));
    const Id result = e_.shorten(all, whole, wanted);
    return wanted == tex_.type ? result : e_.emit(Code::OpFConvert, e_.w.type(tex_.type), {result});
  }

  Id residency(Id texel, Words operands) {
    e_.w.require(Capability::SparseResidency);
    const Id code = e_.w.type(kI32, true);
    const Id both = e_.emit(codes().sparse, e_.w.shared(Code::OpTypeStruct, 0, {code, texel}), std::move(operands));
    return e_.emit(Code::OpImageSparseTexelsResident, e_.w.type(kBool),
                   {e_.emit(Code::OpCompositeExtract, code, {both, 0})});
  }

  Emitter& e_;
  const Instr& tex_;
  const MessageInfo& message_;
  const Variable& texture_;
  const Declared& declared_;
  std::vector<bool> written_;
};

Id texel_coordinate(Emitter& e, const Instr& instr) {
  const Variable& image = *instr.variable;
  const auto count = static_cast<size_t>(texel_coordinate_count(image));
  const auto unused = instr.srcs().subspan(1 + count, kImageIndices - 1 - count - (image.multisampled ? 1 : 0));
  if (!std::ranges::all_of(unused, is_zero)) refuse(cat("an index that the image '", image.name, "' has no use for"));
  return gather(e, instr.srcs().subspan(1, count));
}

}  // namespace

Id emit_texture(Emitter& e, const Instr& tex) { return MessageWriter(e, tex).write(); }

Id emit_texel_access(Emitter& e, const Instr& instr) {
  const Variable& image = *instr.variable;
  const DataType& texel = element_of(image);
  const bool reads = instr.op == Op::kLoad;
  if (!has_attribute(image.attributes, kFormatAttribute)) {
    e.w.require(reads ? Capability::StorageImageReadWithoutFormat : Capability::StorageImageWriteWithoutFormat);
  }
  Words operands = {load_descriptor(e, instr, image, instr.src(0)), texel_coordinate(e, instr)};
  if (!reads) operands.push_back(e.operand(instr.srcs().back(), is_signed(texel)));
  Words extras;
  if (image.multisampled) extras = {word(Extra::Sample), e.operand(instr.src(kImageIndices - 1), true)};
  add_texel_operands(e, instr, extras);
  operands.append_range(extras);
  if (!reads) {
    e.act(Code::OpImageWrite, operands);
    return 0;
  }
  const Type whole = instr.type.with_components(4);
  const Id value = e.emit_for(instr, Code::OpImageRead, e.w.type(whole, is_signed(texel)), operands);
  return e.shorten(e.from_signed(value, whole, is_signed(texel)), whole, instr.type);
}

Id texel_pointer(Emitter& e, const Instr& instr) {
  const Variable& image = *instr.variable;
  const DataType& texel = element_of(image);
  const Id type = e.w.pointer(StorageClass::Image, e.w.type(texel.value.scalar(), is_signed(texel)));
  const Words operands = {descriptor_pointer(e, instr, image, instr.src(0)), texel_coordinate(e, instr),
                          e.operand(instr.src(kImageIndices - 1))};
  return mark_non_uniform(e, instr, image, e.emit(Code::OpImageTexelPointer, type, operands));
}

}  // namespace lockstep::spirv
