// Reads the rules that Mesa's nir_opt_algebraic.py spells out, as problems for both Lockstep and Alive2.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::bench {

struct MesaProblem {
  size_t line;
  bool has_floats;
  std::string before;  // As .ssa.
  std::string after;
  std::string llvm;  // With the functions src and tgt.
};

// Each exact rule that stands on one line, holds at 32 bits, puts no condition on a value, and uses only opcodes that
// both tools have. The file is not run.
std::vector<MesaProblem> read_mesa_rules(std::string_view text);

}  // namespace lockstep::bench
