// Loads, stores, atomics and barriers.
#include "ir/access.h"
#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

// The value as memory holds it.
struct Stored {
  Type type;
  bool is_signed;
};

Stored stored_as(Emitter& e, const Instr& instr) {
  const Access access = *resolve_access(instr);
  if (access.type.is_bool() && !e.out.variables[instr.variable].holds_bools) {
    return {kI32.with_components(access.type.components), false};
  }
  return {access.type, access.type.is_int() && !access.is_unsigned};
}

Words indices_of(Emitter& e, const Instr& instr) {
  Words indices;
  for (const Operand& index : instr.srcs().first(index_count(instr))) indices.push_back(e.operand(index));
  if (e.out.variables[instr.variable].is_wrapped) {
    indices.insert(indices.begin() + (instr.variable->is_descriptor_array() ? 1 : 0), e.w.u32(0));
  }
  return indices;
}

Id pointer_to(Emitter& e, const Instr& instr, Id pointee, Words indices) {
  const Declared& declared = e.out.variables[instr.variable];
  if (instr.variable->storage == Storage::kMemory) {
    const Id block = e.emit(Code::OpConvertUToPtr, declared.pointer_type, {indices.back()});
    return e.emit(Code::OpAccessChain, e.w.pointer(declared.storage, pointee), {block, e.w.u32(0)});
  }
  if (indices.empty()) return declared.id;
  indices.insert(indices.begin(), declared.id);
  if (instr.has(kNonUniformIndex)) indices[1] = marked_index(e, indices[1]);
  const Id pointer = e.emit(Code::OpAccessChain, e.w.pointer(declared.storage, pointee), std::move(indices));
  return mark_non_uniform(e, instr, *instr.variable, pointer);
}

Id array_length(Emitter& e, const Instr& instr) {
  const Declared& declared = e.out.variables[instr.variable];
  Words indices = indices_of(e, instr);
  if (indices.size() != (instr.variable->is_descriptor_array() ? 2U : 1U)) {
    refuse("the length of an array that is not the last member of its block");
  }
  indices.pop_back();
  const auto member = static_cast<uint32_t>(declared.is_wrapped ? 0 : instr.srcs().back().constant_bits()[0]);
  return e.emit(Code::OpArrayLength, e.w.type(kI32), {pointer_to(e, instr, declared.element, indices), member});
}

// The IR's default of 0 is CrossDevice, which Vulkan does not have.
Id scope_or(Emitter& e, uint8_t scope, spv::Scope otherwise) { return e.w.u32(scope != 0 ? scope : word(otherwise)); }

void require_for_atomic(Writer& w, Type type, Op reduction) {
  using enum Capability;
  if (type == kI64) w.require(Int64Atomics);
  const auto by_width = [&](Capability f16, Capability f32, Capability f64) {
    return type == kF16 ? f16 : type == kF32 ? f32 : f64;
  };
  if (reduction == Op::kFadd) {
    w.require(by_width(AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT),
              "SPV_EXT_shader_atomic_float_add");
    if (type == kF16) w.require("SPV_EXT_shader_atomic_float16_add");
  } else if (reduction == Op::kFmin || reduction == Op::kFmax) {
    w.require(by_width(AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT),
              "SPV_EXT_shader_atomic_float_min_max");
  }
}

Id atomic(Emitter& e, const Instr& instr, Id pointer, Stored stored) {
  if (instr.op == Op::kAtomicCompare && stored.type.is_float()) refuse("an atomic_cmpxchg on floats in SPIR-V");
  require_for_atomic(e.w, stored.type, instr.reduction);
  Words operands = {pointer, scope_or(e, instr.scope, spv::Scope::Device), e.w.u32(instr.pattern)};
  if (instr.op == Op::kAtomicCompare) operands.push_back(e.w.u32(0));
  // SPIR-V has the new value before the expected one.
  for (size_t i = instr.num_srcs(); i-- > index_count(instr);)
    operands.push_back(e.operand(instr.src(i), stored.is_signed));
  if (instr.op == Op::kAtomicStore) {
    e.act(Code::OpAtomicStore, operands);
    return 0;
  }
  Code code = instr.op == Op::kAtomicLoad ? Code::OpAtomicLoad : Code::OpAtomicCompareExchange;
  if (instr.op == Op::kAtomic) {
    const Twin* twin = find_twin(atomic_twins(), instr.reduction);
    if (twin == nullptr) refuse(cat("an atomic ", info(instr.reduction).name, " in SPIR-V"));
    code = twin->code;
  }
  return e.from_signed(e.emit_for(instr, code, e.w.type(stored.type, stored.is_signed), operands), stored.type,
                       stored.is_signed);
}

Id load(Emitter& e, const Instr& instr, Id pointer, Stored stored) {
  const Id value = e.emit_for(instr, Code::OpLoad, e.w.type(stored.type, stored.is_signed),
                              joined({pointer}, memory_operands(e, instr)));
  if (stored.type == instr.type) return e.from_signed(value, stored.type, stored.is_signed);
  return e.emit(Code::OpINotEqual, e.w.type(instr.type), {value, e.w.constant(stored.type, {})});
}

void store(Emitter& e, const Instr& instr, Id pointer, Stored stored) {
  Id value = e.operand(instr.srcs().back(), stored.is_signed);
  if (stored.type != instr.srcs().back().type()) {
    value = e.emit(Code::OpSelect, e.w.type(stored.type),
                   {value, e.w.constant(stored.type, {1, 1, 1, 1}), e.w.constant(stored.type, {})});
  }
  e.act(Code::OpStore, joined({pointer, value}, memory_operands(e, instr)));
}

Id access_opaque(Emitter& e, const Instr& instr, Id type) {
  const Id pointer = pointer_to(e, instr, type, indices_of(e, instr));
  if (instr.op == Op::kLoad) return mark_non_uniform(e, instr, *instr.variable, e.emit(Code::OpLoad, type, {pointer}));
  e.act(Code::OpStore, {pointer, e.opaque_operand(instr.srcs().back(), type)});
  return 0;
}

bool says_volatile(Emitter& e, const Instr& access) {
  return access.variable->is_volatile && !access.has(kPlain) && !e.out.variables[access.variable].is_decorated_volatile;
}

}  // namespace

Id opaque_type_at(Output& output, const Instr& access) {
  const DataType* type = &access.variable->type;
  const std::string* spelt = find_attribute(access.variable->attributes, kForeignAttribute);
  for (size_t i = 0; i < index_count(access) && !type->parts.empty(); ++i) {
    const bool is_struct = type->shape == DataType::Shape::kStruct;
    type = &type->parts[is_struct ? access.src(i).constant_bits()[0] : 0];
    if (is_struct) spelt = find_attribute(type->attributes, kForeignAttribute);
  }
  return spelt != nullptr ? output.variables.foreign_type(spelling_in(*spelt)) : 0;
}

Words memory_operands(Emitter& e, const Instr& access) {
  using enum spv::MemoryAccessMask;
  Words operands = {says_volatile(e, access) ? word(Volatile) : 0};
  if (access.variable->storage == Storage::kMemory) {
    operands[0] |= word(Aligned);
    operands.push_back(std::max<uint32_t>(access.alignment, access.variable->type.value.scalar_bytes()));
  }
  if (access.has(kCoherent)) {
    operands[0] |= word(may_write(access) ? MakePointerAvailable : MakePointerVisible);
    operands.push_back(e.w.u32(access.scope));
  }
  if (access.has(kCoherent) || access.has(kNonPrivate)) operands[0] |= word(NonPrivatePointer);
  return operands[0] != 0 ? operands : Words{};
}

void add_texel_operands(Emitter& e, const Instr& access, Words& operands) {
  using enum spv::ImageOperandsMask;
  uint32_t mask = says_volatile(e, access) ? word(VolatileTexel) : 0;
  if (access.has(kCoherent)) mask |= word(may_write(access) ? MakeTexelAvailable : MakeTexelVisible);
  if (access.has(kCoherent) || access.has(kNonPrivate)) mask |= word(NonPrivateTexel);
  if (mask == 0) return;
  if (operands.empty()) operands.push_back(0);
  operands[0] |= mask;
  if (access.has(kCoherent)) operands.push_back(e.w.u32(access.scope));
}

Id pointer_to_part(Emitter& e, const Instr& access, size_t left_out) {
  const Stored stored = stored_as(e, access);
  Words indices = indices_of(e, access);
  if (left_out == 0) return pointer_to(e, access, e.w.type(stored.type, stored.is_signed), std::move(indices));
  if (left_out > index_count(access) || access.variable->storage == Storage::kMemory)
    refuse("a pointer with too few indices");
  indices.resize(indices.size() - left_out);
  Id type = e.w.operands_of(e.out.variables[access.variable].pointer_type)[1];
  const DataType* part = &access.variable->type;
  size_t source = 0;
  for (size_t i = 0; i < indices.size(); ++i) {
    const bool is_wrapper =
        e.out.variables[access.variable].is_wrapped && type == e.out.variables[access.variable].element;
    const uint64_t member =
        !is_wrapper && part->shape == DataType::Shape::kStruct ? access.src(source).constant_bits()[0] : 0;
    type = e.w.operands_of(type)[member];
    if (is_wrapper) continue;
    part = &part->parts[member];
    ++source;
  }
  return pointer_to(e, access, type, std::move(indices));
}

Id marked_index(Emitter& e, Id index) {
  e.w.require(Capability::ShaderNonUniform, "SPV_EXT_descriptor_indexing", 5);
  const Id copy = e.emit(Code::OpCopyObject, e.w.type(kI32), {index});
  e.w.decorate(copy, Decoration::NonUniform);
  return copy;
}

Id mark_non_uniform(Emitter& e, const Instr& instr, const Variable& variable, Id id) {
  using enum Capability;
  if (!instr.has(kNonUniform) || !variable.is_descriptor_array()) return id;
  e.w.require(ShaderNonUniform, "SPV_EXT_descriptor_indexing", 5);
  // An imported shader has its own capabilities, which also tell texel buffers and attachments apart.
  if (!has_attribute(e.out.shader.attributes, kVersionAttribute)) {
    const bool is_sampled = variable.storage == Storage::kTexture || variable.storage == Storage::kSampler;
    const Capability for_stores = variable.storage == Storage::kImage ? StorageImageArrayNonUniformIndexing
                                                                      : StorageBufferArrayNonUniformIndexing;
    e.w.require(is_sampled ? SampledImageArrayNonUniformIndexing : for_stores);
  }
  e.w.decorate(id, Decoration::NonUniform);
  return id;
}

Id emit_memory(Emitter& e, const Instr& instr) {
  if (instr.op == Op::kArrayLength) return array_length(e, instr);
  if (instr.op == Op::kForeignAccess) return emit_foreign(e, instr);
  if (const Id type = opaque_type_at(e.out, instr); type != 0) return access_opaque(e, instr, type);
  const bool is_image = instr.variable->storage == Storage::kImage;
  if (is_image && (instr.op == Op::kLoad || instr.op == Op::kStore)) return emit_texel_access(e, instr);
  if (instr.variable->storage == Storage::kSpec) {
    return e.from_signed(e.out.variables[instr.variable].id, instr.type, is_signed(instr.variable->type));
  }
  const Stored stored = stored_as(e, instr);
  const Id pointer = is_image ? texel_pointer(e, instr)
                              : pointer_to(e, instr, e.w.type(stored.type, stored.is_signed), indices_of(e, instr));
  if (instr.op == Op::kLoad) return load(e, instr, pointer, stored);
  if (instr.op != Op::kStore) return atomic(e, instr, pointer, stored);
  store(e, instr, pointer, stored);
  return 0;
}

Id emit_interpolation(Emitter& e, const Instr& call, const Interpolation& how) {
  const Instr& input = *call.src(0).def;
  if (input.op != Op::kLoad || input.variable->storage != Storage::kInput || !call.src(0).is_plain()) {
    refuse("interpolating what is not an input");
  }
  e.w.require(Capability::InterpolationFunction);
  Words operands = {e.w.instruction_set(how.set), how.code,
                    pointer_to(e, input, e.w.type(input.type), indices_of(e, input))};
  for (const Operand& source : call.srcs().subspan(2)) operands.push_back(e.operand(source, true));
  return e.emit(Code::OpExtInst, e.w.type(call.type), std::move(operands));
}

Id emit_signal(Emitter& e, const Instr& instr) {
  constexpr spv::Scope kUsual = spv::Scope::Workgroup;
  if (instr.op == Op::kBarrier) {
    e.act(Code::OpControlBarrier,
          {scope_or(e, instr.execution_scope, kUsual), scope_or(e, instr.scope, kUsual), e.w.u32(instr.pattern)});
  } else if (instr.op == Op::kMemoryBarrier) {
    e.act(Code::OpMemoryBarrier, {scope_or(e, instr.scope, kUsual), e.w.u32(instr.pattern)});
  } else {
    e.w.require(Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation",
                instr.op == Op::kDemote ? 6 : ~0U);
    if (instr.op == Op::kIsHelper) return e.emit(Code::OpIsHelperInvocationEXT, e.w.type(kBool), {});
    e.act(Code::OpDemoteToHelperInvocation);
  }
  return 0;
}

}  // namespace lockstep::spirv
