// Runs one input, and judges what came of it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/settings.h"
#include "fuzz/tally.h"

namespace lockstep::fuzz {

struct Failure {
  std::string subject;  // The pass at fault, or the mode.
  std::string cause;    // Such as "wrong-result", "invalid", "progress", "second-run" or "crash-FUNCTION".
  std::string oracle;   // What noticed: "interpreter", "checker", "validator" and so on.
  std::string details;
  // Files, where there are any: the shaders on either side of the faulty step, and the inputs on which they differ.
  std::string before;
  std::string after;
  std::string inputs;

  // Failures with the same signature are one finding. It is also a file name.
  std::string signature() const;
};

// What a process writes to stderr before it aborts because a pass takes too long.
inline constexpr std::string_view kHangMessage = "lockstep: the pass does not finish\n";

// Told the subject before each step, so that a crash can be blamed on it.
using StageObserver = std::function<void(std::string_view subject)>;

// An input that is no case, where the mode needs one, passes.
std::optional<Failure> judge(std::string_view input, const Settings& settings, Tally& tally,
                             const StageObserver& on_stage = nullptr);

}  // namespace lockstep::fuzz
