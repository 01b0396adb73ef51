// The source lines that a report quotes. A shader names its own source, and may lie, so that name opens no other file.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lockstep::report {

struct Sources {
  // What the two shaders say that their locations refer to.
  std::string before;
  std::string after;
  std::array<std::string, 2> files = {};                 // What the user gave for them.
  std::vector<std::string> folders = {};                 // And with -I.
  std::function<std::string(uint32_t line)> quote = {};  // If given, no file is read.

  // That line of `before` or `after`, or nothing. It comes from one of `files`, from source that is embedded in one, or
  // from a regular file that is named like a shader and lies below their folders or `folders`.
  std::string line_of(bool is_after, uint32_t line) const;
};

}  // namespace lockstep::report
