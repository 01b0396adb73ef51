#include "ir/semantics/specialise.h"

#include <algorithm>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "ir/semantics/evaluate.h"
#include "ir/sizes.h"

namespace lockstep {
namespace {

struct Length {
  const Variable* variable;
  std::vector<SizeStep> steps;
};

uint64_t value_of(const Variable& constant, const Specialisation& values) {
  const auto given = values.find(constant.location);
  return given != values.end() ? given->second : constant.default_value;
}

std::vector<Length> empty_arrays(const Shader& shader, const Specialisation& values) {
  std::vector<Length> found;
  for (const auto& variable : shader.variables()) {
    for (const Attribute& attribute : variable->attributes) {
      const auto formula =
          attribute.name.starts_with(kLengthAttribute) ? parse_size(attribute.value, shader) : std::nullopt;
      if (!formula) continue;
      std::vector<SizeStep> steps = *formula;
      for (SizeStep& step : steps) {
        if (step.constant != nullptr) step = {.type = step.type, .number = value_of(*step.constant, values)};
      }
      if (default_size(steps).value_or(0) == 0) found.push_back({variable.get(), *formula});
    }
  }
  return found;
}

// Doubles one constant, as few times as will do, so that fewer arrays are empty.
bool fill_an_array(const Shader& shader, const std::vector<Assumptions::Pin>& pins_in_force, Specialisation& values) {
  constexpr int kMostDoublings = 8;
  const std::vector<Length> empty = empty_arrays(shader, values);
  for (int doublings = 1; !empty.empty() && doublings <= kMostDoublings; ++doublings) {
    for (const SizeStep& step : empty[0].steps) {
      if (step.constant == nullptr ||
          std::ranges::any_of(pins_in_force, [&](const auto& pin) { return pins(pin, *step.constant); }))
        continue;
      const uint64_t usual = value_of(*step.constant, values);
      Specialisation raised = values;
      raised[step.constant->location] =
          (usual == 0 ? uint64_t{1} << (doublings - 1) : usual << doublings) & low_bits(step.type.bits);
      if (empty_arrays(shader, raised).size() >= empty.size()) continue;
      values = std::move(raised);
      return true;
    }
  }
  return false;
}

}  // namespace

const Variable* find_empty_array(const Shader& shader) {
  const std::vector<Length> empty = empty_arrays(shader, {});
  return empty.empty() ? nullptr : empty[0].variable;
}

Specialisation specialise(const Shader& shader, const std::vector<Assumptions::Pin>& pins_in_force) {
  std::map<uint32_t, std::vector<const Variable*>> by_id;
  for (const auto& constant : shader.variables()) {
    if (constant->pinned) by_id[constant->location].push_back(constant.get());
  }
  Specialisation values;
  for (const auto& [id, constants] : by_id) {
    const Type type = constants[0]->type.value;
    const auto pin = std::ranges::find_if(pins_in_force, [&](const Assumptions::Pin& each) {
      return std::ranges::any_of(constants, [&](const Variable* constant) { return pins(each, *constant); });
    });
    const uint64_t largest = std::ranges::max(constants, {}, &Variable::default_value)->default_value;
    const std::optional<uint64_t> bits = pin != pins_in_force.end() ? bits_of(*pin, type) : largest;
    const auto has_it = [&](const Variable* constant) { return constant->default_value == bits; };
    if (!bits || type.is_float() || std::ranges::all_of(constants, has_it)) continue;
    values[id] = *bits;
  }
  for (bool raised = true; raised;) raised = fill_an_array(shader, pins_in_force, values);
  return values;
}

}  // namespace lockstep
