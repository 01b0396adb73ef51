#include "smt/interface/assumed.h"

#include <algorithm>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// The formulas of the sizes whose attributes start with `prefix`, if they hold that constant.
std::vector<std::string> formulas_with(std::span<const Attribute> attributes, std::string_view prefix, uint32_t id) {
  std::vector<std::string> found;
  for (const Attribute& attribute : attributes) {
    if (!attribute.name.starts_with(prefix)) continue;
    for (const std::string_view word : split(attribute.value, ' ')) {
      if (word.substr(0, word.find('.')) == cat('s', id))
        found.push_back(attribute.name + (word == attribute.value ? "" : "+"));
    }
  }
  return found;
}

bool sizes_only_the_workgroup(const Shader& shader, uint32_t id) {
  const auto sizes_array = [&](const auto& variable) {
    return !formulas_with(variable->attributes, kLengthAttribute, id).empty();
  };
  const auto is_computed = [](const std::string& axis) { return axis.ends_with('+'); };
  return shader.vulkan_rules && !has_attribute(shader.attributes, kUnrolledAttribute) &&
         std::ranges::none_of(shader.variables(), sizes_array) &&
         std::ranges::none_of(formulas_with(shader.attributes, kSizeAttribute, id), is_computed);
}

}  // namespace

Result<Assumed> review_assumptions(const Shader& before, const Shader& after, const Assumptions& assumptions) {
  if (const Result<> fit = check_assumptions(before, assumptions); !fit) return std::unexpected(fit.error());
  Assumed assumed;
  for (const Assumptions::Range& range : assumptions.ranges)
    assumed.words.push_back(cat(range.path, " is in ", to_string(range)));
  for (const Assumptions::Pin& pin : assumptions.pins)
    assumed.words.push_back(cat("specialisation constant ", pin.constant, " is ", to_string(pin)));

  for (const auto& constant : before.variables()) {
    const uint32_t id = constant->location;
    if (!constant->pinned ||
        std::ranges::any_of(assumptions.pins, [&](const auto& pin) { return pins(pin, *constant); }))
      continue;
    if (formulas_with(before.attributes, kSizeAttribute, id) != formulas_with(after.attributes, kSizeAttribute, id))
      assumed.obstacle = cat("the workgroup's size follows '", constant->name, "' in another way after; --pin it");
    if (sizes_only_the_workgroup(before, id) && sizes_only_the_workgroup(after, id)) {
      assumed.free_constants.insert(id);
    } else {
      assumed.words.push_back(
          cat("specialisation constant ", constant->name, " has its default, as a size depends on it"));
    }
  }
  if (assumptions.robust_buffers)
    assumed.words.emplace_back("robust buffer access: past the end, a load gives 0 and a store does nothing");
  return assumed;
}

}  // namespace lockstep::smt
