#include "smt/interface/interface.h"

#include <map>
#include <set>

#include "ir/access.h"
#include "ir/pipeline.h"
#include "smt/interface/parts.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

Result<> compare_stage_variables(const Shader& before, const Shader& after) {
  std::map<std::pair<std::string, uint64_t>, Cell> declared;
  for (const Shader* shader : {&before, &after}) {
    for (const auto& variable : shader->variables()) {
      const Storage storage = variable->storage;
      if (!variable->is_varying() && !variable->is_incoming_payload() && storage != Storage::kSpec) continue;
      if (variable->builtin == kShaderRecord) continue;
      for (const Cell& cell : cells_of(*variable, kMaxInterfaceCells)) {
        const Cell& first = declared.try_emplace({variable->space(), cell.address}, cell).first->second;
        if (first.type == cell.type) continue;
        return fail(cat("the interfaces do not match: '", first.path, "' is ", to_string(first.type), ", but '",
                        cell.path, "' in the same place is ", to_string(cell.type)));
      }
    }
  }
  return {};
}

void compare_constants(const Shader& before, const Shader& after, InterfaceChanges& changes) {
  for (const auto& constant : after.variables()) {
    if (constant->storage != Storage::kSpec) continue;
    const Variable* old = nullptr;
    for (const auto& other : before.variables()) {
      if (other->space() == constant->space() && (old == nullptr || old->default_value != constant->default_value))
        old = other.get();
    }
    if (constant->pinned && (old == nullptr || !old->pinned))
      changes.add(false, cat("only AFTER fixes '", constant->name, "' at its default"));
    if (old == nullptr || old->default_value == constant->default_value) continue;
    const bool is_used = Side(after).has([&](const Instr* instr) { return instr->variable == constant.get(); });
    changes.add(is_used, cat("specialisation constant '", old->name, "' (id ", old->location, ") has the default ",
                             hex(old->default_value), " before, and ", hex(constant->default_value), " after"));
  }
}

// The shader that is called declares the same type for its payload, signs included.
void compare_payloads(const Side& before, const Side& after, InterfaceChanges& changes) {
  if (!after.shader.vulkan_rules) return;
  const auto has_payload = [](const Instr* call) { return call->is(OpClass::kPipeline) && call->variable != nullptr; };
  std::map<const Variable*, std::vector<bool>> signs;
  const auto kind_of = [&](const Instr* call) {
    const auto [entry, is_new] = signs.try_emplace(call->variable);
    if (is_new) {
      for (const Cell& cell : cells_of(*call->variable, kMaxPayloadCells)) entry->second.push_back(cell.is_unsigned);
    }
    return std::pair(call->op, entry->second);
  };
  std::set<std::pair<Op, std::vector<bool>>> old_kinds;
  for (const Instr* call : before.instructions) {
    if (has_payload(call)) old_kinds.insert(kind_of(call));
  }
  for (const Instr* call : after.instructions) {
    if (has_payload(call) && !old_kinds.contains(kind_of(call)))
      changes.add(false, cat("the payload '", call->variable->name, "' has another type after", at_line(*call)));
  }
}

}  // namespace

Side::Side(const Shader& of) : shader(of) {
  for (const auto& function : of.functions()) instructions.append_range(function->instructions());
}

std::string at_line(const Instr& instr) {
  return instr.location.line == 0 ? "" : cat(" (line ", instr.location.line, ')');
}

Result<InterfaceChanges> compare_interfaces(const Shader& before, const Shader& after, const Contract& contract) {
  if (before.stage != after.stage) return fail("the interfaces do not match: the shaders are for different stages");
  if (runs_in_groups(before.stage) && before.workgroup_size != after.workgroup_size)
    return fail(
        cat("the interfaces do not match: the ", has_workgroup(before.stage) ? "workgroup" : "patch", " sizes differ"));
  if (const Result<> same = compare_stage_variables(before, after); !same) return std::unexpected(same.error());

  InterfaceChanges changes;
  const Side old_side(before);
  const Side new_side(after);
  compare_varyings(old_side, new_side, changes);
  compare_resources(old_side, new_side, changes);
  compare_coherence(old_side, new_side, changes);
  compare_payloads(old_side, new_side, changes);
  compare_modes(old_side, new_side, contract, changes);
  compare_constants(before, after, changes);
  if (before.vulkan_rules && before.vulkan_violation.empty() && !after.vulkan_violation.empty())
    changes.add(true, cat("only BEFORE is valid for Vulkan: ", after.vulkan_violation));
  return changes;
}

}  // namespace lockstep::smt
