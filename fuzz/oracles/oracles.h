// Runs one input, and judges what came of it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/oracles/coverage.h"
#include "fuzz/oracles/failure.h"
#include "fuzz/oracles/tally.h"
#include "fuzz/settings.h"

namespace lockstep::fuzz {

// What a process writes to stderr before it aborts because a pass takes too long.
inline constexpr std::string_view kHangMessage = "lockstep: the pass does not finish\n";

// The subject while a program is compiled. A crash there is no fault of what is under test.
inline constexpr std::string_view kFrontEnd = "glslang";

// Told the subject before each step, so that a crash can be blamed on it.
using StageObserver = std::function<void(std::string_view subject)>;

struct Equipment;

// An input that is no case, where the mode needs one, passes. Without `equipment` it makes its own.
std::optional<Failure> judge(std::string_view bytes, const Settings& settings, Tally& tally, Coverage& coverage,
                             const StageObserver& on_stage = nullptr, Equipment* equipment = nullptr);

}  // namespace lockstep::fuzz
