#include "ir/coherence.h"

#include <algorithm>
#include <array>

#include "ir/access.h"
#include "ir/attributes.h"

namespace lockstep {

// Shaders that call each other need not lie in one workgroup, nor a subgroup in one call.
bool scope_includes(uint8_t outer, uint8_t inner) {
  constexpr std::array<uint8_t, 6> kByWidth = {kInvocationScope,  kSubgroupScope, kWorkgroupScope,
                                               kQueueFamilyScope, kDeviceScope,   kCrossDeviceScope};
  if (outer == inner || inner == kInvocationScope) return true;
  const auto* wide = std::ranges::find(kByWidth, outer);
  const auto* narrow = std::ranges::find(kByWidth, inner == kShaderCallScope ? uint8_t{kQueueFamilyScope} : inner);
  return wide != kByWidth.end() && narrow <= wide;
}

Coherence coherence_of(const Shader& shader, const Instr& access) {
  const Variable& variable = *access.variable;
  if (access.has(kCoherent)) return {false, access.scope};
  // A private output is ordered all the same: NonPrivatePointer is not allowed on that storage class.
  if (variable.storage == Storage::kGroupOutput) return {false, kWorkgroupScope};
  if (has_attribute(shader.attributes, kMemoryModelAttribute)) return {!access.has(kNonPrivate)};
  if (variable.storage == Storage::kShared) return {false, kWorkgroupScope};
  return is_decorated(variable, resolve_access(access)->offset, "Coherent") ? Coherence{false, kQueueFamilyScope}
                                                                            : Coherence{};
}

std::optional<AccessGroup> group_of(const Instr& instr) {
  const bool is_plain = instr.op == Op::kLoad || instr.op == Op::kStore || instr.op == Op::kForeignAccess;
  if (!is_plain || semantics_of(*instr.variable) == 0) return std::nullopt;
  return AccessGroup{instr.variable->storage == Storage::kShared ? "shared" : instr.variable->space(),
                     may_write(instr)};
}

Ordering spell_out_ordering(const Shader& shader, const Instr& instr) {
  Ordering ordering{instr.execution_scope, instr.scope, instr.pattern};
  if (has_attribute(shader.attributes, kMemoryModelAttribute)) return ordering;
  if (ordering.memory_scope == kDeviceScope) ordering.memory_scope = kQueueFamilyScope;
  // "Tessellation Output Ordering".
  if (shader.stage == Stage::kTessControl && instr.op == Op::kBarrier && instr.execution_scope != kSubgroupScope) {
    if (!scope_includes(ordering.memory_scope, kWorkgroupScope)) ordering.memory_scope = kWorkgroupScope;
    ordering.semantics |= kOutputMemory | ((ordering.semantics & kOrderingBits) == 0 ? kAcquireRelease : 0);
  }
  return ordering;
}

uint32_t semantics_of(const Variable& variable) {
  switch (variable.storage) {
    case Storage::kUniform:
    case Storage::kBuffer:
    case Storage::kMemory:
      return kBufferMemory;
    case Storage::kShared:
      return kSharedMemory;
    case Storage::kImage:
      return kImageMemory;
    case Storage::kGroupOutput:
      return variable.builtin == kTaskPayload ? kSharedMemory : kOutputMemory;
    default:
      return 0;
  }
}

bool is_decorated(const Variable& variable, uint64_t offset, std::string_view name) {
  if (has_attribute(variable.attributes, name)) return true;
  offset %= kDescriptorStride;
  for (const DataType* type = &element_of(variable); !type->parts.empty();) {
    const DataType* inner = type->parts.data();
    if (type->shape != DataType::Shape::kStruct && type->stride != 0) offset %= type->stride;
    for (const DataType& field : type->parts) {
      if (field.offset <= offset && (field.offset > inner->offset || inner->offset > offset)) inner = &field;
    }
    offset -= std::min<uint64_t>(offset, inner->offset);
    type = inner;
    if (has_attribute(type->attributes, name)) return true;
  }
  return false;
}

}  // namespace lockstep
