#include "smt/interface/assumed.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "ir/semantics/specialise.h"
#include "ir/sizes.h"
#include "smt/encode/encoding.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Whether the encoder can give its arrays any length: it must be free to lay them out, or keep a layout as it is.
bool may_be_resized(const Variable& variable) {
  constexpr uint64_t kRoom = uint64_t{1} << 32;
  if (variable.is_varying() || variable.storage == Storage::kPayload || variable.is_descriptor_array()) return false;
  if (variable.storage != Storage::kLocal && (variable.storage != Storage::kShared || variable.aliased)) return true;
  Variable longest = variable;
  resize_arrays(longest, kLongestSizedArray);
  const auto fits = [&](this const auto& self, const DataType& type) -> double {
    double bytes = type.shape == DataType::Shape::kValue ? 32 : 0;
    for (const DataType& part : type.parts) bytes += self(part);
    const bool overflows =
        type.shape == DataType::Shape::kStruct && variable.storage == Storage::kShared && bytes >= kRoom;
    return overflows ? INFINITY : bytes * std::max(type.length, 1U);
  };
  return fits(longest.type) < 0x1p62;
}

// Sizes are left unknown all together, or not at all.
bool can_leave_sizes_open(const Shader& shader) {
  return shader.vulkan_rules && !has_attribute(shader.attributes, kUnrolledAttribute) &&
         std::ranges::all_of(shader.variables(), [](const auto& variable) {
           return !has_sized_array(*variable) || may_be_resized(*variable);
         });
}

// What the size on an axis is made of, whichever variable stands for each constant.
std::string workgroup_formula(const Shader& shader, int axis) {
  const std::string* formula = find_attribute(shader.attributes, cat(kSizeAttribute, axis));
  std::string text;
  for (const SizeStep& step : parse_size(formula != nullptr ? *formula : "", shader).value_or(std::vector<SizeStep>()))
    append(text, info(step.op).name, ' ', step.constant != nullptr ? step.constant->location : step.number, ' ');
  return text;
}

}  // namespace

Result<Assumed> review_assumptions(const Shader& before, const Shader& after, const Assumptions& assumptions) {
  if (const Result<> fit = check_assumptions(before, assumptions); !fit) return std::unexpected(fit.error());
  if (const Variable* empty = find_empty_array(before); empty != nullptr) {
    return unsupported(cat("an array of length 0 in '", empty->name, "': --pin the constants that size it"));
  }
  Assumed assumed;
  if (const Variable* empty = find_empty_array(after); empty != nullptr)
    assumed.obstacle = cat("an array in '", empty->name, "' has length 0 after");
  for (const Assumptions::Range& range : assumptions.ranges)
    assumed.words.push_back(cat(range.path, " is in ", to_string(range)));
  for (const Assumptions::Pin& pin : assumptions.pins)
    assumed.words.push_back(cat("specialisation constant ", pin.constant, " is ", to_string(pin)));

  const bool sizes_stay_open = can_leave_sizes_open(before) && can_leave_sizes_open(after);
  const bool same_workgroup = std::ranges::all_of(
      std::array{0, 1, 2}, [&](int axis) { return workgroup_formula(before, axis) == workgroup_formula(after, axis); });
  for (const auto& constant : before.variables()) {
    const uint32_t id = constant->location;
    if (std::ranges::any_of(assumptions.pins, [&](const auto& pin) { return pins(pin, *constant); })) continue;
    if (has_attribute(constant->attributes, kTwoDefaultsAttribute))
      assumed.words.push_back(cat("specialisation constant ", id,
                                  ", which has two defaults, is given a value, such as ", constant->default_value));
    if (!constant->pinned) continue;
    if (!same_workgroup)
      assumed.obstacle = cat("the workgroup's size follows '", constant->name, "' in another way after; --pin it");
    assumed.size_constants.insert(id);
    if (sizes_stay_open) {
      assumed.free_constants.insert(id);
    } else {
      assumed.words.push_back(cat("specialisation constant ", constant->name, " is ", constant->default_value,
                                  ", as a size depends on it"));
    }
  }
  if (assumptions.finite_inputs) assumed.words.emplace_back("finite inputs: no float that is given is an Inf or a NaN");
  if (assumptions.ignores_zero_sign) assumed.words.emplace_back("the sign of a zero in a result does not matter");
  if (assumptions.robust_buffers)
    assumed.words.emplace_back("robust buffer access: past the end, a load gives 0 and a store does nothing");
  return assumed;
}

}  // namespace lockstep::smt
