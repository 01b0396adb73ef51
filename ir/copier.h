// Copies instructions within a function or from one to another: for cloning, inlining and crossover.
#pragma once

#include <vector>

#include "ir/shader.h"

namespace lockstep {

class Copier {
 public:
  Copier(const Function& from, Function& to) : to_(to), copies_(from.id_bound()) {}

  // Says what stands for a value (a parameter, say) or a construct that is not itself copied.
  void map(const Instr* original, Operand replacement) { copies_[original->id()] = replacement; }
  // What stands for `original`. A value that was neither copied nor mapped stands for itself.
  Operand operator()(const Operand& original);
  // Copies the instructions of `source` into `into`, before `before` (or at its end).
  void copy(const Region& source, Region& into, Instr* before = nullptr);

 private:
  void copy_list(const Region& source, Region& into, Instr* before);
  Instr* copy_of(Instr* original) const;

  Function& to_;
  std::vector<Operand> copies_;
  std::vector<const Instr*> open_phis_;
};

// Gives the empty function `to` the signature and body of `from`. Both use the same variables and callees.
void copy_function(const Function& from, Function& to);

}  // namespace lockstep
