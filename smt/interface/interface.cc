#include "smt/interface/interface.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/access.h"
#include "smt/encode/ranges.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMaxInterfaceCells = 4096;

// Attributes whose name starts with "spirv." only say how the module was written.
void add_attributes(const std::vector<Attribute>& attributes, const std::string& where, std::set<std::string>& out) {
  for (const Attribute& attribute : attributes) {
    if (!attribute.name.starts_with("spirv."))
      out.insert(cat(attribute.name, attribute.value.empty() ? "" : "=", attribute.value, where));
  }
}

void add_field_attributes(const DataType& type, uint64_t offset, std::set<std::string>& out) {
  for (const DataType& part : type.parts) {
    add_attributes(part.attributes, cat(" at offset ", offset + part.offset), out);
    add_field_attributes(part, offset + part.offset, out);
  }
}

std::set<std::string> properties(const Variable& variable) {
  std::set<std::string> all;
  add_attributes(variable.attributes, "", all);
  add_field_attributes(variable.type, 0, all);
  if (variable.storage == Storage::kSpec) all.insert(cat("the default ", hex(variable.default_value)));
  return all;
}

std::string difference(const std::set<std::string>& before, const std::set<std::string>& after,
                       const std::string& owner) {
  for (const std::string& property : before) {
    if (!after.contains(property)) return cat(owner, " loses ", property);
  }
  for (const std::string& property : after) {
    if (!before.contains(property)) return cat(owner, " gains ", property);
  }
  return "";
}

Result<> compare_stage_variables(const Shader& before, const Shader& after) {
  std::map<std::pair<std::string, uint64_t>, Cell> declared;
  for (const Shader* shader : {&before, &after}) {
    for (const auto& variable : shader->variables()) {
      const Storage storage = variable->storage;
      if (storage != Storage::kInput && storage != Storage::kOutput && storage != Storage::kSpec) continue;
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

template <typename Test>
bool has_instruction(const Shader& shader, Test test) {
  return std::ranges::any_of(shader.functions(),
                             [&](const auto& function) { return std::ranges::any_of(function->instructions(), test); });
}

std::string newly_open(const Shader& before, const Shader& after, const Contract& contract) {
  // Merely reading these turns on shading per sample.
  const auto per_sample = [](const Instr* instr) {
    return instr->op == Op::kLoad &&
           (instr->variable->builtin == "SampleId" || instr->variable->builtin == "SamplePosition");
  };
  if (has_instruction(after, per_sample) && !has_instruction(before, per_sample))
    return "only AFTER is shaded per sample";
  // For a sample mask, a layer and the like, not being written has a meaning of its own.
  for (const auto& variable : after.variables()) {
    const auto writes = [&](const Instr* instr) {
      return instr->op == Op::kStore && instr->variable->builtin == variable->builtin;
    };
    if (!variable->builtin.empty() && has_instruction(after, writes) && !has_instruction(before, writes)) {
      return cat("only AFTER writes ", variable->builtin);
    }
  }
  if (after.open_denormals && !before.open_denormals && !contract.as_written &&
      has_instruction(after,
                      [](const Instr* instr) { return instr->info().has(kArithmetic) && !instr->has(kFlush); })) {
    return "AFTER may flush denormals, and BEFORE may not";
  }
  if (after.open_reconvergence && !before.open_reconvergence &&
      has_instruction(after, [](const Instr* instr) { return instr->is(OpClass::kSubgroup); })) {
    return "BEFORE asks for maximal reconvergence, and AFTER does not";
  }
  const auto is_ordered_sum = [](const Instr* instr) {
    return instr->is(OpClass::kSubgroup) && instr->has(kExact) &&
           (instr->reduction == Op::kFadd || instr->reduction == Op::kFmul);
  };
  if (after.open_reduction_order && !before.open_reduction_order && has_instruction(before, is_ordered_sum)) {
    return "BEFORE fixes the order of a float reduction, and AFTER does not";
  }
  return "";
}

bool is_pinned_in(const Shader& shader, const Variable& constant) {
  return std::ranges::any_of(shader.variables(), [&](const auto& variable) {
    return variable->pinned && variable->space() == constant.space();
  });
}

}  // namespace

Result<std::string> compare_interfaces(const Shader& before, const Shader& after, const Contract& contract) {
  if (before.stage != after.stage) return fail("the interfaces do not match: the shaders are for different stages");
  if (before.stage == Stage::kCompute && before.workgroup_size != after.workgroup_size) {
    return fail("the interfaces do not match: the workgroup sizes differ");
  }
  if (const Result<> same = compare_stage_variables(before, after); !same) return std::unexpected(same.error());
  std::array<std::set<std::string>, 2> modes;
  add_attributes(before.attributes, "", modes[0]);
  add_attributes(after.attributes, "", modes[1]);
  std::string obstacle = difference(modes[0], modes[1], "the shader");
  std::multimap<std::pair<std::string, uint64_t>, const Variable*> places;
  for (const auto& variable : before.variables())
    places.emplace(std::pair(variable->space(), variable->base_address()), variable.get());
  for (const auto& after_variable : after.variables()) {
    if (after_variable->storage == Storage::kLocal || after_variable->storage == Storage::kShared || !obstacle.empty())
      continue;
    if (after_variable->pinned && !is_pinned_in(before, *after_variable))
      obstacle = cat("only AFTER fixes '", after_variable->name, "' at its default");
    const auto [first, last] = places.equal_range({after_variable->space(), after_variable->base_address()});
    std::string changed;
    for (auto before_variable = first; before_variable != last; ++before_variable) {
      changed = difference(properties(*before_variable->second), properties(*after_variable),
                           cat('\'', before_variable->second->name, '\''));
      if (changed.empty()) break;
    }
    if (obstacle.empty()) obstacle = changed;
  }
  return obstacle.empty() ? newly_open(before, after, contract) : obstacle;
}

Result<std::vector<std::string>> describe_assumptions(const Shader& before, const Assumptions& assumptions) {
  std::vector<std::string> words;
  std::vector<std::string_view> names;
  for (const auto& variable : before.variables()) names.push_back(variable->name);
  for (const Assumptions::Range& range : assumptions.ranges) {
    if (std::ranges::none_of(before.variables(),
                             [&](const auto& variable) { return names_part_of(range.path, *variable); })) {
      return fail(cat("the range on '", range.path, "' names no input of BEFORE", suggestion(range.path, names)));
    }
    words.push_back(cat(range.path, " is in [", range.low, ", ", range.high, ']'));
  }
  for (const Assumptions::Pin& pin : assumptions.pins) {
    if (std::ranges::none_of(before.variables(), [&](const auto& variable) { return pins(pin, *variable); })) {
      return fail(
          cat('\'', pin.constant, "' is no specialisation constant of BEFORE", suggestion(pin.constant, names)));
    }
    words.push_back(cat("specialisation constant ", pin.constant, " is ", pin.value));
  }
  for (const auto& variable : before.variables()) {
    if (variable->pinned)
      words.push_back(cat("specialisation constant ", variable->name, " has its default, as a size depends on it"));
  }
  if (assumptions.robust_buffers)
    words.emplace_back("robust buffer access: past the end, a load gives 0 and a store does nothing");
  return words;
}

}  // namespace lockstep::smt
