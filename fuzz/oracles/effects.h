// Volatile accesses, atomics and barriers, which must each happen as often as before, whatever becomes of their values.
#pragma once

#include <optional>

#include "ir/interp/compare/compare.h"

namespace lockstep::fuzz {

// A run, among the first `trials`, in which AFTER has other such effects than BEFORE. It runs the two only if they
// differ in the effects that they hold, so it is cheap enough for every change.
std::optional<Counterexample> find_changed_effect(const Shader& before, const Shader& after,
                                                  const CompareOptions& options, uint64_t seed, int trials);

}  // namespace lockstep::fuzz
