// Proves the rules of one of Mesa's files, each in a process of its own, and lists what is not proved.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/prove/entry.h"
#include "app/prove/mesa/rule_file.h"

namespace lockstep::prove {

struct MesaRun {
  std::string file;
  smt::CheckOptions options;
  int jobs = 1;
  bool keeps_shaders = false;  // Of the rules that are not proved.
  std::function<void(size_t done)> progress;
};

// In the order of `rules`.
Result<std::vector<Entry>> prove_mesa_rules(std::span<const MesaRule> rules, const MesaRun& run);

// In groups, with those that are wrong for ordinary values last.
std::string list_unproved(std::span<const Entry> entries);

}  // namespace lockstep::prove
