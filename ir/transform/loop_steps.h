// Steps that change the shape of a loop and nothing that the shader does. The checker takes them to bring the loops of
// two shaders into step, so it trusts them; tests/transform runs each against the interpreter.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "ir/shader.h"
#include "ir/transform/loop_shape.h"

namespace lockstep {

enum class LoopStep : uint8_t {
  kRotate,    // The test at the start of the body moves to its end, and a copy before the loop.
  kPeel,      // The first `count` iterations are written out.
  kUnroll,    // The body is repeated `count` times.
  kSplit,     // A copy that does `count` iterations at a time comes first, and hands over whenever it likes.
  kUnswitch,  // Each arm of a branch gets a copy. It branches on the `count`-th condition that the loop leaves alone.
  kFuse,      // The `count` loops that follow it run in step with it.
  kSinkExit,  // The code on the `count`-th way out that has an effect moves below the loop.
};

// What steps leave to whoever reads the result.
struct LoopHints {
  struct FreeBranch {
    bool hands_over;  // Of kSplit; otherwise of kUnswitch.
    Together together;
  };
  // Any condition will do for these `if`s that is defined, and the same in all lanes that must stay together. It is
  // for the reader to see to that: the one that kUnswitch gives is only a proposal.
  std::map<const Instr*, FreeBranch> free_branches;
  // Jumps that no lane takes if the step fits the other shader. The shader means the same if some do.
  std::set<const Instr*> untaken;
};

// False, with the shader's meaning unchanged, if the step does not apply. Precisions that follow from the language's
// rule may change, and a phi's own may be lost, so the caller first declares them on other instructions.
bool take_step(Shader& shader, Instr& loop, LoopStep step, int count, LoopHints& hints);

}  // namespace lockstep
