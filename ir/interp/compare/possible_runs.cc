// The part of the Comparer that keeps a counterexample a run that can happen, with all the lanes that bear on it.
#include <algorithm>

#include "ir/interp/compare/allowed.h"
#include "ir/interp/compare/comparer.h"

namespace lockstep::interp {

// A pipeline launches whole quads where they are needed, each with some lane that is no helper.
Inputs Comparer::possible(Inputs inputs) const {
  Lanes active = to_lanes(inputs.active) & first_lanes(inputs.subgroup_size);
  Lanes helpers = before_shader_.stage == Stage::kFragment ? to_lanes(inputs.helpers) & active : 0;
  for (const int lane : Each(active)) {
    const Lanes quad = first_lanes(4) << (lane & ~3);
    if ((needs_quads_ && before_shader_.vulkan_rules) || has(helpers, lane)) active |= quad;
    if ((helpers & quad) == quad) helpers &= ~only(lane);
  }
  inputs.active = to_mask(active);
  inputs.helpers = to_mask(helpers);
  // No buffer need be larger than 2 GiB.
  for (const Space& buffer : interface_.spaces()) {
    if (!buffer.array || !before_shader_.vulkan_rules) continue;
    inputs.default_length =
        std::min<uint64_t>(inputs.default_length, low_bits(31) / std::max<uint64_t>(buffer.array->stride, 1));
  }
  // So that either shader alone, run on these inputs, finds the lengths that it finds here.
  for (uint32_t space = 0; space < interface_.spaces().size(); ++space) {
    const Space& buffer = interface_.space(space);
    if (!buffer.has_several_arrays) continue;
    const Address address{buffer.name};
    const uint64_t length = inputs.lengths.contains(address) ? inputs.lengths[address] : inputs.default_length;
    inputs.sizes.try_emplace(address, buffer.array->offset + (length * buffer.array->stride));
  }
  return inputs;
}

// AFTER may share the work out in another way. Where both store to a place and no barrier follows, any other writer
// would race; but a store that one leaves out, an atomic, or an index out of bounds may be another invocation's there.
bool Comparer::rests_on_absent_lanes(const Counterexample& found) {
  if (!before_shader_.vulkan_rules || !runs_in_groups(before_shader_.stage)) return false;
  const bool is_whole = inputs_.whole_workgroup || inputs_.active.count() == invocations_of(before_shader_);
  const std::optional<uint32_t> count = interface_.find_space("in.NumWorkgroups");

  const bool is_alone = !count || std::ranges::all_of(std::array<uint64_t, 3>{0, 4, 8}, [&](uint64_t offset) {
    return world_.read({*count, kAllLanes, offset}, kI32) == 1;
  });
  if (is_whole && is_alone) return false;
  // What an atomic returns to the lanes that ran depends on the others.
  if (reads_by_atomics(before_shader_)) return true;
  if (found.differences.empty()) return found.summary.contains("in an array of");
  const auto is_settled = [&](const Mismatch& mismatch) {
    if (mismatch.place.lane != kAllLanes) return true;
    const auto stored = [&](const Machine& side) {
      const SharedCell* cell = side.memory().cells().find(mismatch.place);
      return cell != nullptr && cell->writer != kAllLanes && cell->reduction == Op::kMov;
    };
    return stored(before_) && stored(after_) && (is_whole || before_.outcome().barriers.empty());
  };
  return std::ranges::none_of(mismatches_, is_settled);
}

// A dispatch may be of any one workgroup, unless the shaders count them.
Comparison Comparer::confirm_in_workgroup(Comparison partial) {
  const Inputs start = inputs_;
  Inputs whole = inputs_;
  whole.whole_workgroup = true;
  std::erase_if(whole.values, [](const auto& entry) { return entry.first.space.contains("Invocation"); });
  for (uint64_t offset = 0; offset < 12 && interface_.find_space("in.NumWorkgroups"); offset += 4) {
    whole.values[{"in.NumWorkgroups", offset}] = {kI32, 1};
    whole.values[{"in.WorkgroupId", offset}] = {kI32, 0};
  }
  Comparison confirmed = compare(whole);
  if (confirmed.before_ending == Ending::kUndefinedBehaviour && confirmed.reason.contains("in an array of")) {
    whole.default_length = low_bits(31);
    whole.lengths.clear();
    confirmed = compare(whole);
  }
  // If the workgroup races with itself, the lanes that ran are all that can be judged: see docs/trust.md.
  if (confirmed.before_ending != Ending::kUndefinedBehaviour || !confirmed.reason.contains("races")) return confirmed;
  inputs_ = start;
  world_.reset(inputs_);
  before_.run({.fuel = options_.fuel});
  compare_runs(nullptr);
  return partial;
}

// In another order of the atomics, other lanes may draw these slots, and so leave the same values in other places.
bool Comparer::is_reordering() const {
  std::vector<uint64_t> before;
  std::vector<uint64_t> after;
  for (const Mismatch& mismatch : mismatches_) {
    if (!mismatch.after) return false;
    before.push_back(mismatch.before);
    after.push_back(*mismatch.after);
  }
  std::ranges::sort(before);
  std::ranges::sort(after);
  return before == after && reads_by_atomics(before_shader_);
}

}  // namespace lockstep::interp
