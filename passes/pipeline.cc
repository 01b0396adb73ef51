#include "passes/pipeline.h"

#include <optional>

#include "passes/registry.h"

namespace lockstep::passes {
namespace {

// Lockstep's own passes settle within a few rounds. This stops those that undo each other.
constexpr size_t kMaxRounds = 64;

}  // namespace

Pipeline default_pipeline() { return {.steps = {all_passes().begin(), all_passes().end()}, .to_fixed_point = true}; }

bool run_pipeline(Shader& shader, const Pipeline& pipeline, const Target& target, const StepObserver& observer) {
  const size_t count = pipeline.steps.size();
  const size_t limit = pipeline.to_fixed_point ? count * kMaxRounds : count;
  std::optional<Shader> before;
  bool progress = false;
  for (size_t i = 0, quiet = 0; i < limit && quiet < count; ++i) {
    const Step& step = pipeline.steps[i % count];
    if (observer && !before.has_value()) before = shader.clone();
    std::vector<std::string> notes;
    const bool changed = run_pass(shader, step, target, observer ? &notes : nullptr);
    progress |= changed;
    quiet = changed ? 0 : quiet + 1;
    if (observer && !observer({step, step.target(target), *before, shader, changed, notes})) break;
    if (changed) before.reset();
  }
  return progress;
}

}  // namespace lockstep::passes
