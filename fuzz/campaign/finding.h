// From a failing input to a finding: confirmed in a process of its own, reduced, named, and saved.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "fuzz/oracles/oracles.h"

namespace lockstep::fuzz {

// Judges inputs in child processes, so that a crash or a hang is a failure like any other.
struct Replayer {
  Settings settings;
  // A libFuzzer build of the target, for faults that only a sanitizer sees. May be empty.
  std::string sanitized_program;
  double timeout_seconds = 30;                // Beside the time that a compiler may take.
  std::function<bool()> cancelled = nullptr;  // Beside an interrupt.

  // With every oracle. Nothing if it passes, or if it is cancelled first.
  std::optional<Failure> operator()(std::string_view input, bool sanitized = false) const;
};

struct Finding {
  std::string name;  // The same for the same fault.
  // Where all findings have one subject: the compiler's flag at fault, if that can be told, and the opcodes that
  // it rewrote, or else that compute something in the reduced shader.
  std::string culprit;
  std::set<std::string> opcodes;
  Failure failure;
  std::string original;
  std::string reduced;
  size_t instructions = 0;  // In the reduced shader.
  double reduce_seconds = 0;

  // Whether `other` is taken for the same fault: it has the same name, or one needs all that the other does.
  bool covers(const Finding& other) const;
};

struct TriageOptions {
  double seconds = 8;  // For reducing.
  std::function<bool()> cancelled;
  // Such a finding is returned as it is, without reducing it.
  std::function<bool(const Finding&)> is_known;
};

// Nothing if the input does not fail.
std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options = {});

// Within a finding's directory.
std::string_view reduced_file(Mode mode, std::string_view reduced = "");
// The path of the reduced case of the finding in that directory. Fails if a newer Lockstep wrote it.
Result<std::string> case_of_finding(const std::string& directory);

std::string replay_command(const Settings& settings, const std::string& file);
// Writes the directory whole or not at all.
Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory);

}  // namespace lockstep::fuzz
