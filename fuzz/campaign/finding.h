// A finding, and its directory.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "fuzz/oracles/oracles.h"

namespace lockstep::fuzz {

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

// Within a finding's directory.
std::string_view reduced_file(Mode mode, std::string_view reduced = "");
// The path of the reduced case of the finding in that directory. Fails if a newer Lockstep wrote it.
Result<std::string> case_of_finding(const std::string& directory);

std::string replay_command(const Settings& settings, const std::string& file);
// Writes the directory whole or not at all.
Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory);

}  // namespace lockstep::fuzz
