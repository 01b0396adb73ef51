// Puts the wrong variants into the registry of any program that links this in.
#include "passes/registry.h"
#include "tests/wrong/wrong_passes.h"

namespace lockstep::passes {

void add_linked_passes(std::vector<Pass>& passes) {
  for (const WrongPass& wrong : wrong_passes()) passes.push_back(wrong.pass);
}

}  // namespace lockstep::passes
