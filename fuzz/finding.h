// From a failing input to a finding: confirmed in a process of its own, reduced, named, and saved.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/oracles.h"

namespace lockstep::fuzz {

// Judges inputs in child processes, so that a crash or a hang is a failure like any other.
struct Replayer {
  Settings settings;
  // A libFuzzer build of the target, for faults that only a sanitizer sees. May be empty.
  std::string sanitized_program;
  double timeout_seconds = 30;

  // With every oracle.
  std::optional<Failure> operator()(std::string_view input, bool sanitized = false) const;
};

struct Finding {
  std::string name;  // The same for the same fault.
  Failure failure;
  std::string original;
  std::string reduced;
  size_t instructions = 0;  // In the reduced shader.
  double reduce_seconds = 0;
};

struct TriageOptions {
  double seconds = 8;  // For reducing.
  std::function<bool()> cancelled;
  // A failure with such a name is returned as it is, without reducing it.
  std::function<bool(const std::string& name)> is_known;
};

// Nothing if the input does not fail.
std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options = {});

// Within a finding's directory.
std::string_view reduced_file(Mode mode);
inline constexpr std::string_view kReportFile = "report.txt";

std::string replay_command(const Settings& settings, const std::string& file);
// Writes the directory whole or not at all.
Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory);

}  // namespace lockstep::fuzz
