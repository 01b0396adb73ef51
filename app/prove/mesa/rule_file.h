// Reads a rule file of Mesa's, such as nir_opt_algebraic.py, by running it with Python.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/result.h"

namespace lockstep::prove {

struct MesaRule {
  std::string text;  // As Mesa writes it.
  std::string pass;
  uint32_t line = 0;        // 0 if it is not known.
  std::string translation;  // As a rule under `use nir`, unless there is an obstacle.
  std::string obstacle;
  std::string unmodelled;    // The conditions that the translation leaves out though they may matter.
  bool is_lowering = false;  // A driver asks for it.
};

// `python` is a program's name or path. Fails if the file does not run, or has no rules.
Result<std::vector<MesaRule>> read_mesa_rules(const std::string& path, const std::string& python);

}  // namespace lockstep::prove
