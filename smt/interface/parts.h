// The parts of compare_interfaces(), and what they share.
#pragma once

#include <algorithm>
#include <vector>

#include "smt/interface/interface.h"

namespace lockstep::smt {

struct Side {
  explicit Side(const Shader& of);

  const Shader& shader;
  std::vector<const Instr*> instructions;

  bool has(auto test) const { return std::ranges::any_of(instructions, test); }
};

// " (line 7)", or nothing.
std::string at_line(const Instr& instr);

void compare_varyings(const Side& before, const Side& after, InterfaceChanges& changes);
void compare_resources(const Side& before, const Side& after, InterfaceChanges& changes);
void compare_coherence(const Side& before, const Side& after, InterfaceChanges& changes);
void compare_modes(const Side& before, const Side& after, const Contract& contract, InterfaceChanges& changes);

}  // namespace lockstep::smt
