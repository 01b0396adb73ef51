#include "passes/statistics.h"

#include <algorithm>

#include "ir/analysis/liveness.h"

namespace lockstep::passes {

Statistics statistics_of(const Shader& shader) {
  Statistics totals;
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      ++totals.instructions;
      if (instr->info().has(kConversion)) ++totals.conversions;
      if (instr->is(OpClass::kSubgroup)) ++totals.subgroup_operations;
    }
    totals.peak_live_values = std::max(totals.peak_live_values, peak_live_values(*function));
  }
  return totals;
}

}  // namespace lockstep::passes
