// What the loop steps ask about a loop.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

// It, and all that its regions hold.
std::vector<Instr*> with_contents(Instr& instr);
bool is_inside(const Instr* instr, const Instr& construct);
// Whether it is a jump after which the lane has left the construct.
bool leaves(const Instr& jump, const Instr& construct);
// The first instruction of the body that has a way out, or null.
Instr* exit_test(const Instr& loop);
// The lanes that must go on running it together, with all that it holds.
enum class Together : uint8_t { kNone, kSubgroup, kWorkgroup };
Together must_stay_together(Instr& instr);
inline bool is_convergent(Instr& instr) { return must_stay_together(instr) != Together::kNone; }
// By this shader, or perhaps from outside.
bool is_ever_written(const Shader& shader, const Variable& variable);
// Whether it gives the same value anywhere in the shader, from the same sources, and is never undefined behaviour.
bool is_pure(const Shader& shader, const Instr& instr);

}  // namespace lockstep
