// Shrinks a case for as long as it stays interesting.
#pragma once

#include <functional>

#include "fuzz/case.h"

namespace lockstep::fuzz {

using Interesting = std::function<bool(const Case&)>;

// Tries only valid shaders that are as well defined as `input`: where it ran to its end and wrote nothing undefined,
// so must they. Stops after `seconds`, or when `cancelled` says so, with the smallest so far.
Case reduce(const Case& input, const Interesting& interesting, double seconds,
            const std::function<bool()>& cancelled = nullptr);

// The instructions that the text shows, which leaves out the jumps that merely close a region.
size_t written_instructions(const Shader& shader);
// Of a program, those of its import.
size_t written_instructions(const Case& input);

}  // namespace lockstep::fuzz
