// Where a proof got stuck, and what may help.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/instr.h"

namespace lockstep::smt {

struct Where {
  struct Value {
    std::string text;  // Its instruction, or the constant. Empty if there is none.
    Location location;
  };

  std::string subject;  // The output or effect: "the contents of color (line 7)".
  // The smallest pair of values on the way to it that could not be related.
  Value before = {};
  Value after = {};
  // Whether some run gave other bits. Nothing if BEFORE was defined on none.
  std::optional<bool> differs_as_written = std::nullopt;
  std::string evidence = {};  // What the runs showed, in words.
  std::vector<std::string> advice = {};
};

}  // namespace lockstep::smt
