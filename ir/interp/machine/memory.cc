#include "ir/interp/machine/memory.h"

#include <algorithm>
#include <utility>

#include "support/strings.h"

namespace lockstep::interp {
namespace {

constexpr std::array<uint32_t, 4> kStorageSemantics = {kBufferMemory, kSharedMemory, kImageMemory, kOutputMemory};

// A barrier that names no storage orders all of it.
bool orders(Fence fence, uint32_t semantics, size_t kind) {
  return (semantics & kStorageSemantics[kind]) != 0 ||
         std::ranges::none_of(kStorageSemantics, [&](uint32_t bit) { return (fence.in_subgroup & bit) != 0; });
}

uint64_t mark(const Place& place, uint64_t bits) { return mix(place.hash() + bits); }

}  // namespace

void Memory::reset(bool is_partial, bool is_tracked) {
  cells_.clear();
  if (!is_tracked) contended_.clear();
  met_in_subgroup_.clear();
  met_in_workgroup_ = {};
  time_ = 0;
  fingerprint_ = 0;
  is_partial_ = is_partial;
  read_from_other_subgroup_ = false;
}

void Memory::note_change(const Place& place, uint64_t old_bits, uint64_t new_bits) {
  fingerprint_ += mark(place, new_bits) - mark(place, old_bits);
}

SharedCell& Memory::cell_at(LaneDomain& domain, const Place& place, Type type) {
  SharedCell& cell = cells_[place];
  const Space& space = world_.interface().space(place.space);
  const bool is_unnamed = space.storage == Storage::kShared && space.granule == 0;
  if (cell.type.bits != type.bits && !is_unnamed && !world_.claim(place, type))
    stop_ = {Ending::kUnsupported, cat(world_.interface().name_of(place), " is writable and used at two widths")};
  if (cell.type.is_void() && space.starts_undefined() && !space.zeroed)
    cell.value = {{domain.choose(0, type.bits)}, true};
  if (cell.type.is_void()) cell.type = type;
  return cell;
}

// Two lanes are ordered by a barrier of the workgroup, or within one subgroup by any that both have passed. In the
// Vulkan memory model neither access may be private, a write must also have been made available, and to a read visible.
bool Memory::unordered(const Place& place, const Touch& touch, int lane, bool is_write, bool reads) const {
  if (touch.lane == Touch::kNobody || touch.lane == lane) return false;
  const uint32_t semantics = semantics_of(*world_.interface().space(place.space).variables.front());
  const size_t kind = std::ranges::find(kStorageSemantics, semantics) - kStorageSemantics.begin();
  const bool is_near = touch.subgroup == subgroup_of(lane);
  size_t needs = 0;
  if (world_.interface().has_memory_model()) {
    if (touch.coherence.is_private || coherence.is_private) return true;
    const auto reaches = [&](uint8_t scope) {
      return scope_includes(scope, is_near ? kSubgroupScope : kWorkgroupScope);
    };
    if (is_write) needs = (reaches(touch.coherence.scope) ? 0 : 1) | (!reads || reaches(coherence.scope) ? 0 : 2);
  }
  const auto has_met = [&](const Meetings& meetings) { return meetings[kind][needs] > touch.time; };
  if (has_met(met_in_workgroup_)) return false;
  return !is_near || std::cmp_greater_equal(std::max<int>(lane, touch.lane), met_in_subgroup_.size()) ||
         !has_met(met_in_subgroup_[lane]) || (touch.lane != Touch::kSeveral && !has_met(met_in_subgroup_[touch.lane]));
}

void Memory::record(const Place& place, Touch& touch, int lane) const {
  const bool joins = unordered(place, touch, lane);
  const auto subgroup = static_cast<int16_t>(subgroup_of(lane));
  touch = {joins ? Touch::kSeveral : static_cast<int16_t>(lane),
           joins && touch.subgroup != subgroup ? Touch::kSeveral : subgroup, time_,
           joins && coherence.includes(touch.coherence) ? touch.coherence : coherence};
}

void Memory::check_race(const Place& place, int lane, const Touch& write, bool reads,
                        std::initializer_list<Touch> others) {
  const auto check = [&](const Touch& touch, bool is_write) {
    if (stop_.ending != Ending::kFinished || !unordered(place, touch, lane, is_write, reads)) return;
    stop_ = {
        Ending::kUndefinedBehaviour,
        cat("lane ", lane, " races with ", touch.lane == Touch::kSeveral ? "other lanes" : cat("lane ", touch.lane),
            " on ", world_.interface().name_of(place)),
        true};
  };
  check(write, true);
  for (const Touch& touch : others) check(touch, false);
}

void Memory::note_read(const Place& place, SharedCell& cell) {
  if (cell.writer != kAllLanes) return;
  if (world_.interface().space(place.space).starts_undefined()) {
    read_from_other_subgroup_ |= is_partial_ && time_ != 0;
  } else {
    cell.value.bits = world_.read(place, cell.type);
  }
}

void Memory::overwrite(const Place& place, SharedCell& cell, int lane, const LaneValue& value) {
  fingerprint_ += mark(place, value.bits) - (cell.writer == kAllLanes ? 0 : mark(place, cell.value.bits));
  cell.value = value;
  cell.writer = lane;
}

LaneValue Memory::load_in_cells(LaneDomain& domain, const Place& place, Type type, int lane, int granule) {
  // So that the fill gives a value that suits the whole.
  if (!world_.interface().space(place.space).starts_undefined()) world_.read(place, type);
  LaneValue whole;
  for (int at = 0; at < type.scalar_bytes(); at += granule) {
    const LaneValue part =
        load(domain, {place.space, place.lane, place.offset + at}, kI32.with_bits(8 * granule), lane);
    whole.bits |= part.bits << (8 * at);
    whole.undefined |= part.undefined;
    whole.bound.follow_bits(part.bound);
  }
  return whole;
}

LaneValue Memory::load(LaneDomain& domain, const Place& place, Type type, int lane) {
  const Space& space = world_.interface().space(place.space);
  if (!space.writable && !space.aliased) return {{world_.read(place, type)}};
  if (space.granule != 0 && type.bits > 8 * space.granule)
    return load_in_cells(domain, place, type, lane, space.granule);
  SharedCell& cell = cell_at(domain, place, type);
  check_race(place, lane, cell.write, true, {cell.atomic_write});
  record(place, cell.read, lane);
  note_read(place, cell);
  return cell.value;
}

void Memory::store(LaneDomain& domain, const Place& place, Type type, int lane, const LaneValue& value) {
  const Space& space = world_.interface().space(place.space);
  if (space.granule != 0 && type.bits > 8 * space.granule) {
    for (int at = 0; at < type.scalar_bytes(); at += space.granule) {
      LaneValue part{{(value.bits >> (8 * at)) & low_bits(8 * space.granule)}, value.undefined};
      part.bound.follow_bits(value.bound);
      store(domain, {place.space, place.lane, place.offset + at}, kI32.with_bits(8 * space.granule), lane, part);
    }
    return;
  }
  SharedCell& cell = cell_at(domain, place, type);
  // Lanes may all write one output, as long as they agree.
  const bool agrees =
      space.storage == Storage::kGroupOutput && cell.writer != kAllLanes && cell.value.bits == value.bits;
  if (!agrees) check_race(place, lane, cell.write, false, {cell.read, cell.atomic_write, cell.atomic_read});
  record(place, cell.write, lane);
  overwrite(place, cell, lane, value);
  cell.type = type;
  cell.reduction = Op::kMov;
}

LaneValue Memory::atomic(LaneDomain& domain, const Instr& instr, const Place& place, Type type, int lane,
                         const LaneValue& expected, const LaneValue& operand) {
  SharedCell& cell = cell_at(domain, place, type);
  const bool writes = instr.op != Op::kAtomicLoad;
  coherence = {false, kCrossDeviceScope};
  check_race(place, lane, cell.write, true, {writes ? cell.read : Touch{}});
  if (unordered(place, cell.atomic_write, lane) || (writes && unordered(place, cell.atomic_read, lane)))
    contended_.insert(place);
  record(place, writes ? cell.atomic_write : cell.atomic_read, lane);
  if (instr.op != Op::kAtomicStore) note_read(place, cell);
  note_outside_influence();

  LaneValue old = cell.value;
  LaneValue next = instr.op == Op::kAtomicStore ? operand : old;
  if (instr.op == Op::kAtomic)
    next = domain.combine_scalars(instr.reduction, type.bits, old, operand, instr.has(kFlush));
  if (instr.op == Op::kAtomicCompare) {
    if (old.bits == expected.bits) next = operand;
    for (const LaneValue& compared : {old, expected}) {
      next.undefined |= compared.undefined;
      next.bound.follow_bits(compared.bound);
    }
  }
  // Other subgroups of the workgroup share this cell, and may have come first.
  const bool is_shared = world_.interface().space(place.space).starts_undefined();
  bool is_open = domain.tracker() != nullptr && (contended_.contains(place) || (is_shared && is_partial_));
  if (is_open) {
    // One implementation that is given the same atomics by both shaders may take them in the same order.
    const uint64_t step = mix(mix(static_cast<uint64_t>(instr.op), static_cast<uint64_t>(instr.reduction)),
                              mix(operand.bits, expected.bits));
    cell.history = mix(cell.history + place.hash(), step + lane);
    is_open = !domain.tracker()->is_shared(cell.history) || (is_shared && is_partial_);
  }
  if (is_open) {
    // The final value is the same in every order only if all lanes apply one integer reduction.
    const bool commutes = instr.op == Op::kAtomic && type.is_int() && instr.reduction != Op::kMov &&
                          (cell.reduction == Op::kMov || cell.reduction == instr.reduction);
    if (!commutes) next.bound.raise(Level::kAnything, Choice::kAtomicOrder);
    old.bound.raise(Level::kAnything, Choice::kAtomicOrder);
  }
  if (writes) {
    overwrite(place, cell, lane, next);
    cell.reduction = instr.op == Op::kAtomic && instr.reduction != Op::kMov ? instr.reduction : Op::kAtomicStore;
  }
  return old;
}

void Memory::note_meeting(Meetings& meetings, Fence fence, uint32_t semantics) const {
  const size_t does = ((semantics & kMakeAvailable) != 0 ? 1 : 0) | ((semantics & kMakeVisible) != 0 ? 2 : 0);
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (!orders(fence, semantics, kind)) continue;
    std::array<uint32_t, 4>& latest = meetings[kind];
    // What an earlier barrier has made available, this one may make visible.
    if ((does & 1) != 0) latest[1] = time_;
    if ((does & 2) != 0) latest[2] = time_;
    if ((does & 2) != 0) latest[3] = latest[1];
    latest[0] = time_;
  }
}

void Memory::meet_in_subgroup(const LaneDomain& domain, Fence fence) {
  ++time_;
  met_in_subgroup_.resize(std::max<size_t>(met_in_subgroup_.size(), domain.first_lane + kMaxLanes));
  for (const int lane : Each(domain.active))
    note_meeting(met_in_subgroup_[domain.first_lane + lane], fence, fence.in_subgroup);
}

void Memory::meet_in_workgroup(Fence fence) {
  ++time_;
  note_meeting(met_in_workgroup_, fence, fence.in_workgroup);
}

}  // namespace lockstep::interp
