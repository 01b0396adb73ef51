// The features that one generated shader draws on. Each shader gets a mix of its own, with most features switched
// off, because a few features used densely meet each other far more often than all of them used thinly.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::fuzz {

class Writer;

// Writes a statement, or a few that belong together.
using Idiom = void (*)(Writer&);

struct Mix {
  std::vector<Idiom> idioms;  // Each as often as it is likely.
  Idiom aim = nullptr;        // What the pass under test looks for.
  std::vector<Type> scalars;  // Likewise repeated. Always has bool, i32 and f32.
  int statements = 0;
  // Only what a GLSL compute shader could say, with buffers for its interface.
  bool portable = false;
  Stage stage = Stage::kCompute;
  bool calls_shaders = true;
  bool overlays_shared = false;  // All its shared memory is aliased blocks, or none is.

  // Percentages.
  uint32_t vectors = 0;
  uint32_t constants = 0;
  uint32_t undefs = 0;
  uint32_t modifiers = 0;
  uint32_t clamps = 0;
  uint32_t float_controls = 0;
  uint32_t relaxed_variables = 0;
  uint32_t declared_precisions = 0;
  uint32_t uniform_conditions = 0;
  uint32_t jumps = 0;
  uint32_t near_misses = 0;
  uint32_t boundaries = 0;  // Of constants.
  uint32_t traits = 0;      // Of instructions: those that get any of fuzz/generator/traits.h, whatever wrote them.
  uint32_t rare_forms = 0;  // Of opcodes: those that get a type which is valid but unusual.
  uint16_t base_flags = 0;  // On every float instruction.
};

// A pass whose name starts with that of a known one is aimed at like it. For any other, the mix aims at a random one.
Mix choose_mix(Random& random, std::string_view pass, bool portable);

}  // namespace lockstep::fuzz
