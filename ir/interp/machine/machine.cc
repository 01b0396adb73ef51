#include "ir/interp/machine/machine.h"

#include <algorithm>
#include <bit>

#include "support/strings.h"

namespace lockstep::interp {

uint64_t invocations_of(const Shader& shader) {
  if (!runs_in_groups(shader.stage)) return kMaxLanes;
  uint64_t count = 1;
  for (const uint32_t size : shader.workgroup_size) count *= std::clamp(size, 1U, 1U << 16);
  return count;
}

Machine::Machine(const Shader& shader, World& world, const Target& target) : shared_{shader, world, target} {}

const Outcome& Machine::run(const RunSettings& settings) {
  const Inputs& inputs = shared_.world.inputs();
  const uint64_t invocations = invocations_of(shared_.shader);
  const bool is_whole = inputs.whole_workgroup && runs_in_groups(shared_.shader.stage);
  const Lanes chosen = to_lanes(inputs.active) & first_lanes(inputs.subgroup_size);
  Outcome& outcome = shared_.outcome = {};
  shared_.settings = settings;
  shared_.tracker = {settings.allowed.value_or(AllowedChoices{}), settings.own, settings.other};
  shared_.undecided.clear();
  shared_.matrices.clear();
  shared_.tensors.clear();
  shared_.mesh_counts.reset();
  shared_.memory.reset(!is_whole && invocations > static_cast<uint64_t>(std::popcount(chosen)),
                       settings.allowed.has_value());
  running_ = 0;
  if (is_whole && invocations > kMaxInvocations) {
    outcome.stop = {Ending::kUnsupported, cat("a workgroup of more than ", kMaxInvocations, " invocations")};
    return outcome;
  }

  for (int first = 0; first < (is_whole ? static_cast<int>(invocations) : 1); first += inputs.subgroup_size) {
    if (subgroups_.size() == running_) subgroups_.push_back(std::make_unique<Subgroup>(shared_));
    const int left = std::min(static_cast<int>(invocations) - first, inputs.subgroup_size);
    subgroups_[running_++]->start(first, is_whole ? first_lanes(left) : chosen);
  }
  do {
    for (size_t i = 0; i < running_; ++i) subgroups_[i]->resume();
  } while (outcome.stop.ending == Ending::kFinished && meet());

  const uint64_t lanes = is_whole ? inputs.subgroup_size : std::popcount(chosen);
  effort_ += 200 + (outcome.work * (8 + (lanes * (settings.allowed ? 12 : 1))));
  outcome.discarded = subgroups_[0]->discarded();
  if (const std::string& broken = shared_.world.broken_assumption(); !broken.empty())
    outcome.stop = {Ending::kBrokenAssumption, broken};
  return outcome;
}

// OpControlBarrier: "Behavior is undefined unless all invocations within Execution execute the same dynamic instance".
bool Machine::meet() {
  const auto all = std::span(subgroups_).first(running_);
  const auto waiting = std::ranges::find_if(all, [](const auto& each) { return each->barrier().instr != nullptr; });
  if (waiting == all.end()) return false;
  const Subgroup::Barrier first = (*waiting)->barrier();
  Fence fence = first.fence;
  for (size_t i = 0; i < running_; ++i) {
    const Subgroup::Barrier other = all[i]->barrier();
    if (shared_.shader.vulkan_rules && (other.instr != first.instr || other.instance != first.instance)) {
      shared_.outcome.stop = {Ending::kUndefinedBehaviour,
                              cat("a divergent barrier: subgroup ", waiting - all.begin(),
                                  " waits there, and subgroup ", i, " does not come"),
                              true};
      shared_.outcome.stopped_at = first.instr;
      return false;
    }
    if (other.instr != nullptr) fence.in_workgroup &= other.fence.in_workgroup;
  }
  if (running_ > 1) shared_.memory.meet_in_workgroup(fence);
  return true;
}

void Machine::collect_writes(std::vector<Written>& out) {
  out.clear();
  for (size_t i = 0; i < running_; ++i) subgroups_[i]->collect_outputs(out);
  for (const auto& [place, cell] : shared_.memory.cells().entries()) {
    if (cell.writer != kAllLanes && shared_.world.interface().space(place.space).storage != Storage::kShared)
      out.push_back({place, cell.type, cell.writer, cell.value});
  }
}

std::optional<Written> Machine::written_at(const Place& place) {
  if (place.lane != kAllLanes) {
    const auto subgroup = static_cast<size_t>(place.lane / shared_.world.inputs().subgroup_size);
    return subgroup < running_ ? subgroups_[subgroup]->output_at(place) : std::nullopt;
  }
  const SharedCell* cell = shared_.memory.cells().find(place);
  if (cell == nullptr || cell->writer == kAllLanes) return std::nullopt;
  return Written{place, cell->type, cell->writer, cell->value};
}

}  // namespace lockstep::interp
