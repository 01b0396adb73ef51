// What a pass is. A `Pass` is a plain value, so one that is not in the registry is run, fuzzed and proved the same way:
//
//   bool run(Shader& shader, const PassContext& context) { ... }
//   Pass my_pass() { return {.name = "my_pass", .summary = "What it does", .run = run}; }
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/contract.h"
#include "ir/shader.h"
#include "ir/target.h"

namespace lockstep::passes {

struct Option {
  enum class Kind : uint8_t { kSwitch, kNumber };

  std::string_view name;
  std::string_view summary;
  Kind kind = Kind::kSwitch;
  std::vector<int> values = {0, 1};  // All that it may take.
  int default_value = 0;
  // An option may instead override a field of the target, which is then its default.
  bool Target::* target_switch = nullptr;
  int Target::* target_number = nullptr;

  bool overrides_target() const { return target_switch != nullptr || target_number != nullptr; }
  // As it is written: "true", "64".
  std::string spell(int value) const;
  // The default as it is written, or "target".
  std::string spell_default() const;
};

class PassContext;

// Returns true exactly when it changed the shader, leaves valid IR, is deterministic, and does nothing on a second run.
struct Pass {
  std::string_view name;
  std::string_view summary;
  Contract contract;
  std::vector<Option> options;
  std::function<bool(Shader& shader, const PassContext& context)> run;
  bool rounds_to_nearest = false;  // It counts on that, so it leaves a shader with RoundingModeRTZ alone.
};

// A pass with its options chosen. The pass must outlive it.
struct Step {
  const Pass* pass;
  std::vector<std::optional<int>> settings;  // One for each of the pass's options; empty for its default.

  Step(const Pass& chosen) : pass(&chosen), settings(chosen.options.size()) {}
  // `base` with this step's overrides: what the pass sees, and what its result must be checked against.
  Target target(Target base) const;
};

// "opt_fsat(through_phis=false)", as parse_steps() reads it.
std::string to_string(const Step& step);

class PassContext {
 public:
  PassContext(const Step& step, const Target& base, std::vector<std::string>* notes)
      : step_(step), target_(step.target(base)), notes_(notes) {}

  const Target& target() const { return target_; }
  // The value of one of the pass's own options.
  int number(std::string_view option) const;
  bool enabled(std::string_view option) const { return number(option) != 0; }

  // A note is a line for the user, such as "peak live values: 9 -> 7". Skip costly ones that nobody wants.
  bool wants_notes() const { return notes_ != nullptr; }
  void note(std::string text) const;

 private:
  const Step& step_;
  Target target_;
  std::vector<std::string>* notes_;
};

// Runs one step. Use this and not Pass::run: it also keeps the pass from lowering an inferred precision by accident.
bool run_pass(Shader& shader, const Step& step, const Target& target = {}, std::vector<std::string>* notes = nullptr);

// Calls `rewrite` on each function that has a body, and says whether any call returned true.
template <typename Rewrite>
bool for_each_function(Shader& shader, Rewrite rewrite) {
  bool progress = false;
  for (const auto& function : shader.functions()) {
    if (function->has_body()) progress |= rewrite(*function);
  }
  return progress;
}

}  // namespace lockstep::passes
