// From a failing input to a finding: confirmed in a process of its own, reduced, and named.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "fuzz/campaign/finding.h"
#include "fuzz/campaign/replayer.h"

namespace lockstep::fuzz {

struct TriageOptions {
  double seconds = 8;  // For reducing.
  std::function<bool()> cancelled;
  // Such a finding is returned as it is, without reducing it.
  std::function<bool(const Finding&)> is_known;
};

// Nothing if the input does not fail.
std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options = {});

}  // namespace lockstep::fuzz
