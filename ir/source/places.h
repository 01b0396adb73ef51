// Gives numbers to what a source has only named, in one range such as the input locations or a block's offsets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "support/result.h"

namespace lockstep::source {

// One shader's need for `size` places in a row.
struct Claim {
  std::string name;
  uint64_t size = 1;
  uint64_t alignment = 1;
  std::optional<uint64_t> place = {};      // Set from the start if the shader gives it.
  std::optional<uint64_t> preferred = {};  // Taken if it is free.
  bool is_unbounded = false;               // Nothing may come after it.
};

// Places the claims of both shaders that have no place yet: those of one name alike, and clear of all other names'.
// The order of the claims does not matter. `unsupported` if the places that are given leave no way to do that.
Result<> settle(std::span<Claim* const> claims);

}  // namespace lockstep::source
