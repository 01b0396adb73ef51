#include "ir/validate/typing.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/access.h"
#include "ir/coherence.h"
#include "ir/pipeline.h"
#include "ir/sampler.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Fault = std::string;
using Shape = DataType::Shape;

Fault expect_result(const Instr& instr, Type type) {
  if (instr.type == type) return {};
  return cat("the result must be ", to_string(type), ", not ", to_string(instr.type));
}

Fault wrong_source(const Instr& instr, size_t index, std::string_view wanted) {
  return cat("source ", index + 1, " must be ", wanted, ", not ", to_string(instr.src(index).type()));
}

Fault expect_source(const Instr& instr, size_t index, Type type) {
  return instr.src(index).type() == type ? Fault() : wrong_source(instr, index, to_string(type));
}

Fault expect_count(const Instr& instr, size_t count) {
  if (instr.num_srcs() == count) return {};
  return cat("takes ", count, count == 1 ? " source, not " : " sources, not ", instr.num_srcs());
}

Fault expect_shape(const Instr& instr, Type result, std::initializer_list<Type> sources) {
  Fault fault = expect_count(instr, sources.size());
  for (size_t i = 0; i < sources.size() && fault.empty(); ++i) fault = expect_source(instr, i, sources.begin()[i]);
  return fault.empty() ? expect_result(instr, result) : fault;
}

Fault expect_all_sources(const Instr& instr, Type type) {
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    if (instr.src(i).type() != type) return expect_source(instr, i, type);
  }
  return instr.type.is_void() ? "needs a result type" : "";
}

std::string describe_letter(char letter) {
  if (letter == 'f' || letter == 'F') return "a float";
  if (letter == 'i' || letter == 'I') return "an integer";
  if (letter == 'l') return "an integer or a bool";
  if (letter == 'A') return "an integer or a float";
  return letter == 't' ? "a value" : to_string(fixed_type(letter));
}

Fault signature_fault(const Instr& instr) {
  const std::string_view letters = instr.info().source_letters();
  const char result = instr.info().result_letter();
  const bool alu = instr.is(OpClass::kAlu);
  if (instr.num_srcs() != letters.size()) return expect_count(instr, letters.size());
  if (!letter_allows(result, instr.type)) {
    return cat("the result must be ", describe_letter(result), ", not ", to_string(instr.type));
  }
  if (!alu && !is_own_type(result) && instr.type.components != 1) return expect_result(instr, instr.type.scalar());
  Type own = is_own_type(result) ? instr.type : kVoid;
  for (size_t i = 0; i < letters.size(); ++i) {
    Type wanted = instr.src(i).type();
    if (!letter_allows(letters[i], wanted)) return wrong_source(instr, i, describe_letter(letters[i]));
    if (is_own_type(letters[i])) {
      if (own.is_void()) own = wanted;
      wanted = own;
    } else if (!alu) {
      wanted = wanted.scalar();
    }
    if (alu) wanted.components = instr.type.components;
    if (instr.src(i).type() != wanted) return expect_source(instr, i, wanted);
    if (letters[i] == 'A' && wanted.bits != instr.type.bits) return wrong_source(instr, i, "as wide as the result");
  }
  if (instr.op == Op::kBitcast && instr.type.is_bool()) return "the result may not be a bool";
  return {};
}

Fault modifier_fault(const Instr& instr) {
  const bool alu = instr.is(OpClass::kAlu);
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    const Operand& source = instr.src(i);
    if ((source.abs || source.neg) && !(alu && instr.op != Op::kBitcast && source.type().is_float())) {
      return cat("source ", i + 1, " may not have abs or neg: only float sources of ALU instructions may");
    }
    if (source.invert && !instr.info().has(kTakesInvert) && instr.op != Op::kIf) {
      return cat("source ", i + 1, " may not be inverted");
    }
  }
  if (instr.clamp != Clamp::kNone && !((alu || instr.op == Op::kTexture) && instr.type.is_float())) {
    return "only the float result of an ALU or texture instruction may have a clamp";
  }
  return {};
}

Fault subgroup_fault(const Instr& instr) {
  if (instr.op == Op::kReduce || instr.op == Op::kInclusiveScan || instr.op == Op::kExclusiveScan) {
    const OpInfo& reduction = info(instr.reduction);
    if (!reduction.has(kReducible)) return "needs an operation to reduce with, such as iadd or fmin";
    if (!letter_allows(reduction.result_letter(), instr.type)) {
      return cat(reduction.name, " does not apply to ", to_string(instr.type));
    }
  }
  if (instr.op == Op::kQuadSwizzle && instr.pattern > 0xff) return "its pattern has 8 bits";
  if (instr.op == Op::kMaskedSwizzle && instr.pattern > 0x7fff) return "its pattern has 15 bits";
  if (instr.cluster == 0) return {};
  if (instr.op != Op::kReduce && instr.op != Op::kRotate) return "only reduce and rotate have a cluster";
  return std::has_single_bit(instr.cluster) ? "" : "the cluster must be a power of two";
}

bool is_mask(Type type) {
  return type.is_int() && (type.bits == 32 ? type.components != 3 : type.bits == 64 && type.components <= 2);
}

Fault mask_fault(const Instr& instr) {
  constexpr std::string_view kMask = "a mask (i32, i32x2, i32x4, i64 or i64x2)";
  if (instr.op == Op::kMbcnt) {
    if (instr.num_srcs() != 2) return expect_count(instr, 2);
    if (!is_mask(instr.src(0).type())) return wrong_source(instr, 0, kMask);
    return expect_shape(instr, kI32, {instr.src(0).type(), kI32});
  }
  if (!is_mask(instr.type)) return cat("the result must be ", kMask, ", not ", to_string(instr.type));
  return instr.op == Op::kBallot ? expect_shape(instr, instr.type, {kBool}) : expect_count(instr, 0);
}

Fault atomic_fault(const Instr& instr, Type type) {
  const Storage storage = instr.variable->storage;
  if (semantics_of(*instr.variable) == 0 || storage == Storage::kUniform) {
    return "an atomic needs a buffer, shared memory or an image";
  }
  if (type.components != 1 || type.is_bool()) return "an atomic needs an integer or float scalar";
  if (instr.op != Op::kAtomic || instr.reduction == Op::kMov) return {};
  const OpInfo& reduction = info(instr.reduction);
  const bool combines = reduction.has(kReducible) || reduction.op == Op::kIsub;
  if (combines && letter_allows(reduction.result_letter(), type)) return {};
  return cat("cannot combine ", to_string(type), " by ", reduction.name);
}

Fault call_fault(const Instr& call) {
  if (call.op != Op::kCall && call.callee->has_body()) return "needs a builtin without a body";
  const auto params = call.callee->params();
  const size_t first = call.op == Op::kForeignAccess ? index_count(call) : 0;
  Fault fault = expect_count(call, first + params.size());
  for (size_t i = 0; i < params.size() && fault.empty(); ++i) fault = expect_source(call, first + i, params[i]->type);
  return fault.empty() ? expect_result(call, call.callee->return_type) : fault;
}

Fault memory_fault(const Instr& instr) {
  const Variable& variable = *instr.variable;
  if (variable.storage == Storage::kTexture || variable.storage == Storage::kSampler) {
    return cat("'", variable.name, "' can only be used by tex");
  }
  const Result<Access> access = resolve_access(instr);
  if (!access) return access.error().message;
  if (instr.op == Op::kArrayLength && variable.storage == Storage::kImage) return "an image has no array length";
  if (instr.op == Op::kArrayLength && variable.storage == Storage::kMemory) return "memory has no array length";
  if ((instr.op == Op::kStore || (instr.op == Op::kForeignAccess && may_write(instr))) && !variable.is_writable())
    return cat("'", variable.name, "' is read-only");
  if (instr.alignment != 0 && (variable.storage != Storage::kMemory || !std::has_single_bit(instr.alignment)))
    return "only an address has an alignment, which is a power of two";
  if (instr.op == Op::kForeignAccess) {
    const bool is_shared = semantics_of(variable) != 0 && variable.storage != Storage::kImage;
    return is_shared ? call_fault(instr) : "needs a buffer or shared memory";
  }
  if (instr.op != Op::kLoad && instr.op != Op::kStore && instr.op != Op::kArrayLength) {
    if (Fault fault = atomic_fault(instr, access->type); !fault.empty()) return fault;
  }
  for (size_t i = index_count(instr); i < instr.num_srcs(); ++i) {
    if (instr.src(i).type() != access->type) {
      return cat("the value must be ", to_string(access->type), ", not ", to_string(instr.src(i).type()));
    }
  }
  return expect_result(instr, instr.op == Op::kStore || instr.op == Op::kAtomicStore ? kVoid : access->type);
}

Fault texel_fault(const Instr& tex) {
  if (tex.has(kResidency)) return expect_result(tex, kBool);
  if (tex.message == Message::kQueryLod) return expect_result(tex, kF32.with_components(2));
  if (tex.message == Message::kSize)
    return expect_result(tex, kI32.with_components(std::max<int>(tex.type.components, 1)));
  if (tex.message == Message::kLevels || tex.message == Message::kSamples) return expect_result(tex, kI32);
  return tex.type.is_int() || tex.type.is_float() ? "" : "the result must be an integer or a float";
}

Fault texture_fault(const Instr& tex) {
  const bool image_query = tex.message == Message::kSize || tex.message == Message::kSamples;
  if (tex.variable->storage != Storage::kTexture && !(image_query && tex.variable->storage == Storage::kImage)) {
    return cat("'", tex.variable->name, "' is not a texture");
  }
  if (tex.sampler != nullptr && tex.sampler->storage != Storage::kSampler) {
    return cat("'", tex.sampler->name, "' is not a sampler");
  }
  if (tex.channel >= kMaxComponents) return "the channel must be below 4";
  const MessageInfo& message = info(tex.message);
  const size_t count = message.payload.size() + kTrailingSlots.size();
  if (tex.num_srcs() != count) return expect_count(tex, count);
  if (tex.has(kPackedLayer) && !find_slot(tex.message, Slot::kLod) && !find_slot(tex.message, Slot::kBias)) {
    return "packed_layer needs a message with a lod or a bias";
  }
  if (tex.has(kMlodInAi) && !(find_slot(tex.message, Slot::kMlod) && find_slot(tex.message, Slot::kAi))) {
    return "mlod_in_ai needs a message with both slots";
  }
  for (size_t i = 0; i < count; ++i) {
    const Type type = tex.src(i).type();
    if (is_integer_slot(tex, i)) {
      if (type != kI32) return expect_source(tex, i, kI32);
    } else if (type != kF16 && type != kF32) {
      return wrong_source(tex, i, "f16 or f32");
    }
  }
  return texel_fault(tex);
}

bool returns_next(const Instr& instr) { return instr.next() != nullptr && instr.next()->op == Op::kReturn; }

Fault pipeline_fault(const Instr& instr) {
  const PipelineOp* entry = find_pipeline_op(instr.op);
  if (instr.variable != nullptr && instr.variable->storage != Storage::kPayload)
    return cat("'", instr.variable->name, "' is not a payload");
  if (entry == nullptr) return call_fault(instr);
  if (instr.variable != nullptr && entry->payload == PipelineOp::Payload::kNone) return "takes no variable";
  if (instr.variable == nullptr && entry->payload == PipelineOp::Payload::kExchanged) return "needs a payload";
  if (entry->ends_shader && !returns_next(instr)) return "ends the shader, so a return must follow";
  Fault fault = expect_count(instr, entry->parameters.size());
  for (size_t i = 0; i < instr.num_srcs() && fault.empty(); ++i)
    fault = expect_source(instr, i, entry->parameters[i].type);
  return fault.empty() ? expect_result(instr, entry->result) : fault;
}

Fault switch_fault(const Instr& instr) {
  if (instr.num_srcs() != 1) return expect_count(instr, 1);
  const Type selector = instr.src(0).type();
  if (!selector.is_int() || selector.components != 1) return wrong_source(instr, 0, "an integer scalar");
  std::vector<uint64_t> values;
  for (const Region* region : instr.regions()) {
    if (region->cases.empty() != (region == instr.regions().back())) return "the default, and only it, comes last";
    values.insert(values.end(), region->cases.begin(), region->cases.end());
  }
  std::ranges::sort(values);
  if (!values.empty() && values.back() > low_bits(selector.bits)) return "a case does not fit the selector's type";
  const auto twice = std::ranges::adjacent_find(values);
  return twice != values.end() ? cat("case ", *twice, " appears twice") : expect_result(instr, kVoid);
}

Fault own_rule_fault(const Instr& instr, const Function& function) {
  if (instr.is(OpClass::kMemory)) return memory_fault(instr);
  if (instr.is(OpClass::kPipeline)) return pipeline_fault(instr);
  if (instr.is(OpClass::kLane) || instr.op == Op::kBallot) return mask_fault(instr);
  switch (instr.op) {
    case Op::kVec:
      if (instr.num_srcs() != instr.type.components) return expect_count(instr, instr.type.components);
      return expect_all_sources(instr, instr.type.scalar());
    case Op::kPhi:
      return expect_all_sources(instr, instr.type);
    case Op::kCall:
      return call_fault(instr);
    case Op::kTexture:
      return texture_fault(instr);
    case Op::kIf:
      return expect_shape(instr, kVoid, {kBool});
    case Op::kSwitch:
      return switch_fault(instr);
    case Op::kReturn:
      if (function.return_type.is_void()) return expect_shape(instr, kVoid, {});
      if (instr.num_srcs() == 0) return cat("the function must return ", to_string(function.return_type));
      return expect_shape(instr, kVoid, {function.return_type});
    default:
      return expect_shape(instr, kVoid, {});
  }
}

// `open` says whether an array here may leave its length to run time.
Fault data_fault(const DataType& type, bool open, int depth) {
  if (depth > kMaxNesting) return "its type nests too deeply";
  if (type.shape == Shape::kValue) return is_value_type(type.value) ? "" : "it needs a scalar or vector type";
  if (type.shape == Shape::kStruct) {
    for (const DataType& field : type.parts) {
      if (Fault fault = data_fault(field, open && &field == &type.parts.back(), depth + 1); !fault.empty())
        return fault;
    }
    return {};
  }
  if (type.parts.size() != 1) return "an array or matrix has one element type";
  if (type.shape == Shape::kMatrix && (type.parts[0].shape != Shape::kValue || type.length == 0)) {
    return "a matrix needs a number of columns, which are vectors";
  }
  if (type.stride >= kDescriptorStride) return "a stride is too large";
  if (type.length == 0 && !open) return "only the last array of a buffer may leave out its length";
  return data_fault(type.parts[0], false, depth + 1);
}

}  // namespace

bool is_value_type(Type type) {
  if (type.components < 1 || type.components > kMaxComponents) return false;
  if (type.is_bool()) return type.bits == 1;
  return !type.is_void() && std::has_single_bit(type.bits) && type.bits >= (type.is_int() ? 8 : 16) && type.bits <= 64;
}

bool is_integer_slot(const InstrData& tex, size_t source) {
  const MessageInfo& message = info(tex.message);
  if (source >= message.payload.size() || message.integer_payload) return true;
  const Slot slot = message.payload[source];
  return slot == Slot::kSampleIndex || (tex.has(kPackedLayer) && (slot == Slot::kLod || slot == Slot::kBias));
}

std::string typing_fault(const Instr& instr, const Function& function) {
  if (instr.type != kVoid && !is_value_type(instr.type)) return "its type does not exist";
  Fault fault = instr.info().signature.empty() ? own_rule_fault(instr, function) : signature_fault(instr);
  if (fault.empty() && instr.is(OpClass::kSubgroup)) fault = subgroup_fault(instr);
  return fault.empty() ? modifier_fault(instr) : fault;
}

std::string variable_fault(const Variable& variable) {
  const Storage storage = variable.storage;
  const bool opaque = storage == Storage::kTexture || storage == Storage::kSampler || storage == Storage::kImage;
  const bool buffer = storage == Storage::kBuffer || storage == Storage::kUniform;
  const DataType* type = &variable.type;
  if (variable.is_descriptor_array()) {
    if (!opaque && !buffer) return "only buffers, textures, samplers and images form descriptor arrays";
    if (type->parts.size() != 1 || type->length > kMaxDescriptors) return "its descriptor array is too long";
    type = type->parts.data();
  }
  if (opaque && type->shape != Shape::kValue) return "it needs a texel type, or descriptors[...] of one";
  if (storage == Storage::kSampler) return {};
  if (storage == Storage::kSpec && (type->shape != Shape::kValue || type->value.components != 1)) {
    return "a specialisation constant must be a scalar";
  }
  if (storage == Storage::kMemory && (type->shape != Shape::kValue || type->value.is_bool() ||
                                      std::cmp_not_equal(type->stride, type->value.scalar_bytes())))
    return "a view of memory must be a number, or a vector without gaps";
  if (variable.is_stage_data() && !variable.is_varying() && storage != Storage::kPayload &&
      variable.builtin != kShaderRecord)
    return cat("a ", variable.builtin, " must be an input, a group_output or a payload");
  if (variable.zeroed && storage != Storage::kShared) return "only shared memory can be zeroed";
  Fault fault = data_fault(*type, buffer, 0);
  if (fault.empty() && storage == Storage::kPayload &&
      cells_of(variable, kMaxPayloadCells + 1).size() > kMaxPayloadCells)
    return cat("a payload may hold at most ", kMaxPayloadCells, " scalars");
  return fault;
}

}  // namespace lockstep
