// Memory that is used at several widths. Where scalars of different sizes may cover the same bytes, the interpreter and
// the checker both hold that memory in cells of the smallest size, its granule, and put wider scalars together.
#pragma once

#include <map>
#include <span>
#include <string>

#include "ir/shader.h"

namespace lockstep {

struct Granule {
  int bytes = 0;
  bool is_written = false;
  bool widths_differ = false;  // Not every shader uses the same widths on it.
};

// The same for all variables that may hold the same bytes.
std::string overlap_group(const Variable& variable);

// By overlap_group(); only those whose scalars do overlap, within one of the shaders or between them.
std::map<std::string, Granule> find_granules(std::span<const Shader* const> shaders);

}  // namespace lockstep
