// A search that learns from its runs: it keeps the inputs that take the shaders somewhere new, and changes those.
#pragma once

#include <memory>

#include "ir/interp/compare/compare.h"

namespace lockstep {

class GuidedSearch {
 public:
  // The shaders and the options must outlive it.
  GuidedSearch(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed);
  ~GuidedSearch();

  // Also starts from these, which may come from a solver and need only be nearly right.
  void suggest(const Inputs& inputs);
  // Goes on until it has spent that much more: see interp::Machine::effort().
  std::optional<Counterexample> run(uint64_t effort);

  // Of all its runs so far; `found` is empty.
  const Search& tally() const;
  // What the last run had, which may be more than the options give.
  uint64_t fuel() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
