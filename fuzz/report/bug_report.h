// A finding as its maintainers want it: Markdown that stands by itself, and needs only their own tools.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/driver/launch.h"
#include "fuzz/programs/program.h"
#include "ir/interp/compare/compare.h"

namespace lockstep::fuzz {

// The files beside it.
inline constexpr std::string_view kBeforeAssembly = "before.spvasm";
inline constexpr std::string_view kAfterAssembly = "after.spvasm";
inline constexpr std::string_view kAmberScript = "test.amber";

struct BugReport {
  std::string title;
  std::string version;  // Of the compiler or the driver.
  std::string symptom;  // What was seen, as plain text.
  std::optional<Program> source;
  spirv::Words before;
  // For a compiler: its command, with {in} and {out}, and what it wrote.
  std::string command = {};
  spirv::Words after = {};
  bool is_after_invalid = false;
  bool needs_its_ids = false;  // `before` does not fail once it is disassembled and assembled again.

  std::string run = {};  // Which lanes, in words.
  std::vector<Observation> inputs = {};
  std::vector<Observation> differences = {};
  std::string amber = {};

  // Fills in the last four.
  void show(const device::Job& job, const device::Expectation& expected, std::span<const device::Disagreement> wrong);
  void show(const Counterexample& explained);
  std::string markdown() const;
};

}  // namespace lockstep::fuzz
