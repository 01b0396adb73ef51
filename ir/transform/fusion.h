// Whether loops that follow one another may run in step: no iteration may depend on one that would then come later.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

// How to fuse the loops that follow one another from `first` on.
struct Fusion {
  std::vector<Instr*> loops;
  // The variables in which the n-th iterations of all the loops have an element to themselves.
  std::set<const Variable*> by_iteration;
};
// The function has its phis. Nothing if there are not that many more loops, or one is not of the simple kind.
std::optional<Fusion> plan_fusion(const Shader& shader, Instr& first, int more);
// The function has no phis. Moves what stands between the loops above or below them all, if they are independent.
bool make_adjacent(const Fusion& fusion);

}  // namespace lockstep
