// What an oracle reports.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::fuzz {

// As a crash's `rewrite`: it comes in a later pass than its culprit.
inline constexpr std::string_view kLeftBehind = "left_behind";

struct Failure {
  std::string subject;  // The pass at fault, or the mode.
  std::string cause;    // Such as "wrong-result", "invalid", "progress", "second-run" or "crash-FUNCTION".
  std::string oracle;   // What noticed: "interpreter", "checker", "validator" and so on.
  std::string details;
  // Files, where there are any: the shaders on either side of the faulty step, and the inputs on which they differ.
  std::string before;
  std::string after;
  std::string inputs;

  // Of someone else's compiler or driver: the flag at fault, the opcodes that it rewrote or needs, or the rule that it
  // broke, with blanks between them, and the function that crashes. Each is empty where it cannot be told.
  std::string culprit = {};
  std::string rewrite = {};
  std::string place = {};
  // And the files for its maintainers.
  std::string report = {};
  std::string amber = {};
  std::string before_assembly = {};
  std::string after_assembly = {};

  // The class of `place` if it is a method, since freed memory is met now in one of them and now in another.
  std::string_view neighbourhood() const;
  // Failures with the same signature are one finding. It is also a file name.
  std::string signature() const;
};

}  // namespace lockstep::fuzz
