#include "ir/specialisation.h"

#include <algorithm>

#include "ir/assumptions.h"

namespace lockstep {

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
  return values;
}

}  // namespace lockstep
