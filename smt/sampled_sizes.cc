// A proof leaves the sizes of workgroups and arrays unknown where it can, and a run has them as they were imported. So
// where the proof cannot, or fails, the pair is checked again at sizes that people use.
#include <algorithm>
#include <array>

#include "ir/attributes.h"
#include "ir/sizes.h"
#include "smt/check.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// A default of 1 is a placeholder: a compiler puts it for a workgroup, and people for the side of a tile.
struct Sample {
  uint64_t workgroup_of_one;
  uint64_t other_one;
  uint64_t factor;
};
constexpr std::array<Sample, 2> kSamples = {{{32, 2, 1}, {128, 4, 2}}};

bool sizes_workgroup(const Shader& shader, uint32_t id) {
  return std::ranges::any_of(shader.attributes, [&](const Attribute& attribute) {
    const auto steps = attribute.name.starts_with(kSizeAttribute) ? parse_size(attribute.value, shader) : std::nullopt;
    return steps && std::ranges::any_of(*steps, [&](const SizeStep& step) {
             return step.constant != nullptr && step.constant->location == id;
           });
  });
}

using Defaults = std::map<uint32_t, const Variable*>;

Specialisation values_for(const Shader& shader, const Defaults& constants, const Sample& sample) {
  Specialisation values;
  for (const auto& [id, constant] : constants) {
    const Type type = constant->type.value;
    const uint64_t usual = constant->default_value;
    const uint64_t one = sizes_workgroup(shader, id) ? sample.workgroup_of_one : sample.other_one;
    const uint64_t value = usual == 1 ? one : usual * sample.factor;
    if (type.is_int() && value != usual && value < sign_bit(type.bits)) values[id] = value;
  }
  return values;
}

std::string describe(const Specialisation& values) {
  std::vector<std::string> pins;
  for (const auto& [id, value] : values) pins.push_back(cat("--pin ", id, '=', value));
  return join(pins, " ");
}

}  // namespace

Result<CheckResult> check(const Shader& before, const Shader& after, const CheckOptions& options) {
  Result<CheckResult> result = check_as_sized(before, after, options);
  if (!result || !options.read_again) return result;
  const bool is_proved = result->verdict == Verdict::kProved;
  const bool is_open = result->verdict == Verdict::kUnknown || result->verdict == Verdict::kBounded;
  if (!is_open && (!is_proved || result->holds_for_all_sizes)) return result;

  Defaults constants;
  for (const auto& variable : before.variables()) {
    if (variable->pinned && result->size_constants.contains(variable->location))
      constants[variable->location] = variable.get();
  }
  const double start = monotonic_seconds() - result->seconds;
  std::vector<std::string> checked;
  for (const Sample& sample : kSamples) {
    const Specialisation values = values_for(before, constants, sample);
    if (values.empty() || std::ranges::contains(checked, describe(values))) continue;
    CheckOptions pinned = options;
    for (const auto& [id, value] : values)
      pinned.assumptions.pins.push_back({cat(id), static_cast<double>(value), value});
    const bool has_time = options.seconds_spent + (2 * (monotonic_seconds() - start)) < options.timeout_seconds;
    if (!has_time) break;
    // Not every size makes a valid module.
    const Result<std::pair<Shader, Shader>> pair = options.read_again(values);
    pinned.seconds_spent += monotonic_seconds() - start;
    Result<CheckResult> other =
        pair ? check_as_sized(pair->first, pair->second, pinned) : std::unexpected(pair.error());
    if (!other || other->verdict == Verdict::kUnsupported) continue;
    if (other->verdict == Verdict::kRefuted || (is_proved && other->verdict != Verdict::kProved)) {
      other->reason += cat(" (with ", describe(values), ')');
      if (other->counterexample) other->counterexample->summary = other->reason;
      other->seconds = monotonic_seconds() - start;
      return other;
    }
    if (other->verdict == Verdict::kProved) checked.push_back(describe(values));
  }
  if (!checked.empty() && is_proved)
    result->assumptions.push_back(cat("or else the sizes are those of ", join(checked, ", or of ")));
  if (!checked.empty() && !is_proved) result->reason += cat("; it is proved with ", join(checked, ", and with "));
  result->seconds = monotonic_seconds() - start;
  return result;
}

}  // namespace lockstep::smt
