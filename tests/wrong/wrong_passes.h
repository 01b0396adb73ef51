// Deliberately wrong variants of the passes, one for each trap. They measure the oracles: each must be caught.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "passes/pass.h"

namespace lockstep::passes {

struct WrongPass {
  enum class Fault : uint8_t { kResult, kProgress, kSecondRun };

  Pass pass;              // With its own name, and the contract and options of the real pass.
  std::string_view base;  // The name of the real pass.
  std::string_view trap;  // The file test that shows the fault, from the root of the repository.
  Fault fault;
};

std::span<const WrongPass> wrong_passes();

}  // namespace lockstep::passes
