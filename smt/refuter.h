// Looks for a counterexample by running the two shaders. What it finds, it throws as a Counterexample.
#pragma once

#include <optional>

#include "ir/interp/compare/compare.h"
#include "ir/interp/compare/guided.h"
#include "smt/terms/budget.h"

namespace lockstep::smt {

class Refuter {
 public:
  Refuter(const Shader& before, const Shader& after, CompareOptions options, Budget& budget)
      : before_(before), after_(after), options_(std::move(options)), budget_(budget) {}

  const CompareOptions& options() const { return options_; }

  // Each goes on where the one before it ended.
  void try_first();
  void try_more();
  void try_long_runs();
  // The guided search: briefly; for a moment, saying whether it has more to do; or for all that the shaders' size
  // warrants.
  void explore();
  bool explore_a_little();
  void explore_fully();
  void replay(const Inputs& inputs);

  // Of all runs so far.
  Search tally() const;

 private:
  void run_trials(const CompareOptions& options, int first, int count);
  GuidedSearch& guided();
  void take_permissions(int first, int count);

  const Shader& before_;
  const Shader& after_;
  CompareOptions options_;
  Budget& budget_;
  Search tally_;
  std::optional<GuidedSearch> guided_;
  uint64_t explored_ = 0;
};

}  // namespace lockstep::smt
