// The limits on input. Each is far above real shaders, and together they keep any command within 1 GB of memory.
#pragma once

#include <cstddef>

namespace lockstep {

inline constexpr size_t kMaxFileBytes = size_t{32} << 20;
// In one shader, as it is read and after inlining. In the text form, variables, fields and parameters count too.
inline constexpr size_t kMaxInstructions = 250000;
inline constexpr size_t kMaxFunctions = 10000;
// Of constructs, of calls, and of types in the text form.
inline constexpr int kMaxNesting = 256;

}  // namespace lockstep
