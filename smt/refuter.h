// Looks for a counterexample by running the two shaders. What it finds, it throws as a Counterexample.
#pragma once

#include "ir/interp/compare/compare.h"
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
  void replay(const Inputs& inputs) const;

 private:
  void run_trials(const CompareOptions& options, int first, int count);
  void take_permissions(int first, int count);

  const Shader& before_;
  const Shader& after_;
  CompareOptions options_;
  Budget& budget_;
  int answered_ = 0;
  int out_of_fuel_ = 0;
};

}  // namespace lockstep::smt
