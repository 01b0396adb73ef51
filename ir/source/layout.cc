#include "ir/source/layout.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::source {
namespace {

using enum spv::Op;

constexpr uint64_t kVectorBytes = 16;

bool is_array(spv::Op op) { return op == OpTypeArray || op == OpTypeRuntimeArray; }

// Of a scalar or a vector. What is left is a pointer to a buffer.
uint64_t value_bytes(const Module& module, uint32_t type) {
  const auto& [op, operands] = module.definition(type);
  if (op == OpTypeVector) return operands[2] * value_bytes(module, operands[1]);
  return op == OpTypeInt || op == OpTypeFloat ? operands[1] / 8 : sizeof(uint64_t);
}

uint64_t bytes_within(const Module& module, Module::Subject member, uint32_t type) {
  const auto& [op, operands] = module.definition(type);
  if (is_array(op)) {
    const uint64_t stride = module.decoration({type}, spv::Decoration::ArrayStride).value_or(0);
    return std::max(stride * module.length(type).value_or(1), bytes_within(module, member, operands[1]));
  }
  if (op == OpTypeMatrix) {
    const bool by_rows = module.decoration(member, spv::Decoration::RowMajor).has_value();
    const uint64_t count = by_rows ? module.definition(operands[1]).operands[2] : operands[2];
    return count * module.decoration(member, spv::Decoration::MatrixStride).value_or(0);
  }
  if (op != OpTypeStruct) return value_bytes(module, type);
  uint64_t end = 0;
  for (uint32_t i = 0; i < module.members(type).size(); ++i)
    end = std::max(end,
                   module.decoration({type, i}, spv::Decoration::Offset).value_or(0) + count_bytes(module, {type, i}));
  return end;
}

std::string describe(const Module& module, uint32_t type, bool is_outermost) {
  const auto& [op, operands] = module.definition(type);
  if (is_array(op))
    return cat(describe(module, operands[1], false), '[', is_outermost ? "" : cat(module.length(type).value_or(0)),
               ']');
  if (op == OpTypeVector || op == OpTypeMatrix) return cat(describe(module, operands[1], false), 'x', operands[2]);
  if (op == OpTypeFloat) return cat('f', operands[1]);
  if (op == OpTypeInt) return cat(operands[2] != 0 ? 'i' : 'u', operands[1]);
  std::vector<std::string> members;
  for (uint32_t i = 0; i < module.members(type).size(); ++i)
    members.push_back(cat(module.name({type, i}), ": ", describe(module, module.members(type)[i], false)));
  return cat('{', join(members, ", "), '}');
}

}  // namespace

uint64_t count_locations(const Module& module, uint32_t type) {
  const auto& [op, operands] = module.definition(type);
  if (is_array(op)) return module.length(type).value_or(1) * count_locations(module, operands[1]);
  if (op == OpTypeMatrix) return operands[2] * count_locations(module, operands[1]);
  if (op != OpTypeStruct) return value_bytes(module, type) > kVectorBytes ? 2 : 1;
  uint64_t sum = 0;
  for (const uint32_t member : module.members(type)) sum += count_locations(module, member);
  return sum;
}

uint64_t count_bytes(const Module& module, Module::Subject member) {
  return bytes_within(module, member, module.members(member.id)[*member.member]);
}

uint64_t safe_alignment(const Module& module, uint32_t type) {
  const auto& [op, operands] = module.definition(type);
  if (is_array(op) || op == OpTypeMatrix || op == OpTypeVector) {
    const bool is_wide = op == OpTypeVector && value_bytes(module, operands[1]) == sizeof(uint64_t);
    return is_wide ? 2 * kVectorBytes : std::max(kVectorBytes, safe_alignment(module, operands[1]));
  }
  if (op != OpTypeStruct) return value_bytes(module, type);
  uint64_t largest = kVectorBytes;
  for (const uint32_t member : module.members(type)) largest = std::max(largest, safe_alignment(module, member));
  return largest;
}

std::string describe_type(const Module& module, uint32_t type) { return describe(module, type, true); }

}  // namespace lockstep::source
