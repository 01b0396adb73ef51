#include "ir/analysis/liveness.h"

#include <algorithm>
#include <vector>

#include "ir/analysis/cfg.h"

namespace lockstep {
namespace {

// The position up to which `use` keeps its value alive.
uint32_t needed_until(const Cfg& cfg, const Use& use) {
  const Instr* reader = use.user->is_phi() ? use.user->edge(use.index) : use.user;
  const uint32_t defined = cfg.position(use.operand().def);
  uint32_t until = cfg.position(reader);
  for (const Instr* at = reader->parent(); at != nullptr && cfg.position(at) > defined; at = at->parent()) {
    if (at->op == Op::kLoop) until = cfg.position(at->next());
  }
  return until;
}

}  // namespace

size_t peak_live_values(const Function& function) {
  const Cfg cfg(function);
  std::vector<Instr*> values = function.instructions();
  std::vector<int> change(values.size() + 1);
  values.insert(values.end(), function.params().begin(), function.params().end());
  for (const Instr* value : values) {
    uint32_t until = cfg.position(value);
    for (const Use& use : value->uses()) until = std::max(until, needed_until(cfg, use));
    ++change[cfg.position(value)];
    --change[until];
  }
  int live = 0;
  int peak = 0;
  for (const int step : change) peak = std::max(peak, live += step);
  return peak;
}

}  // namespace lockstep
