// Judges inputs in child processes, so that a crash or a hang is a failure like any other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/oracles/oracles.h"

namespace lockstep::fuzz {

struct Replayer {
  Settings settings;
  // A libFuzzer build of the target, for faults that only a sanitizer sees. May be empty.
  std::string sanitized_program;
  double timeout_seconds = 30;                // Beside the time that a compiler may take.
  std::function<bool()> cancelled = nullptr;  // Beside an interrupt.

  // With every oracle. Nothing if it passes, or if it is cancelled first.
  std::optional<Failure> operator()(std::string_view input, bool sanitized = false) const;
};

}  // namespace lockstep::fuzz
