#include "ir/interp/machine/memory.h"

#include <algorithm>
#include <utility>

#include "support/strings.h"

namespace lockstep::interp {
namespace {

// SPIR-V's bits for buffers, shared memory and images.
constexpr std::array<uint32_t, 3> kStorageSemantics = {0x40, 0x100, 0x800};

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
  if (time_ != 0) std::ranges::fill(met_in_subgroup_, met_in_workgroup_ = {});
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
  const bool is_shared = world_.interface().space(place.space).storage == Storage::kShared;
  if (cell.type.bits != type.bits && !is_shared && !world_.claim(place, type))
    stop_ = {Ending::kUnsupported, cat(world_.interface().name_of(place), " is writable and used at two widths")};
  if (cell.type.is_void() && is_shared) cell.value = {{domain.choose(0, type.bits)}, true};
  if (cell.type.is_void()) cell.type = type;
  return cell;
}

// Two lanes are ordered by a barrier of the workgroup, or within one subgroup by any that both have passed.
bool Memory::unordered(const Place& place, const Touch& touch, int lane) const {
  if (touch.lane == Touch::kNobody || touch.lane == lane) return false;
  const Storage storage = world_.interface().space(place.space).storage;
  const size_t kind = storage == Storage::kShared ? 1 : (storage == Storage::kImage ? 2 : 0);
  if (met_in_workgroup_[kind] > touch.time) return false;
  return touch.subgroup != subgroup_of(lane) || met_in_subgroup_[lane][kind] <= touch.time ||
         (touch.lane != Touch::kSeveral && met_in_subgroup_[touch.lane][kind] <= touch.time);
}

void Memory::record(const Place& place, Touch& touch, int lane) const {
  const bool joins = unordered(place, touch, lane);
  const auto subgroup = static_cast<int16_t>(subgroup_of(lane));
  touch = {joins ? Touch::kSeveral : static_cast<int16_t>(lane),
           joins && touch.subgroup != subgroup ? Touch::kSeveral : subgroup, time_};
}

void Memory::check_race(const Place& place, int lane, std::initializer_list<Touch> earlier) {
  for (const Touch& touch : earlier) {
    if (!unordered(place, touch, lane) || stop_.ending != Ending::kFinished) continue;
    stop_ = {
        Ending::kUndefinedBehaviour,
        cat("lane ", lane, " races with ", touch.lane == Touch::kSeveral ? "other lanes" : cat("lane ", touch.lane),
            " on ", world_.interface().name_of(place)),
        true};
  }
}

void Memory::note_read(const Place& place, SharedCell& cell) {
  if (cell.writer != kAllLanes) return;
  if (world_.interface().space(place.space).storage == Storage::kShared) {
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

LaneValue Memory::load(LaneDomain& domain, const Place& place, Type type, int lane) {
  const Space& space = world_.interface().space(place.space);
  if (!space.writable && !space.aliased) return {{world_.read(place, type)}};
  SharedCell& cell = cell_at(domain, place, type);
  check_race(place, lane, {cell.write, cell.atomic_write});
  record(place, cell.read, lane);
  note_read(place, cell);
  return cell.value;
}

void Memory::store(LaneDomain& domain, const Place& place, Type type, int lane, const LaneValue& value) {
  SharedCell& cell = cell_at(domain, place, type);
  check_race(place, lane, {cell.write, cell.read, cell.atomic_write, cell.atomic_read});
  record(place, cell.write, lane);
  overwrite(place, cell, lane, value);
  cell.type = type;
  cell.reduction = Op::kMov;
}

LaneValue Memory::atomic(LaneDomain& domain, const Instr& instr, const Place& place, Type type, int lane,
                         const LaneValue& expected, const LaneValue& operand) {
  SharedCell& cell = cell_at(domain, place, type);
  const bool writes = instr.op != Op::kAtomicLoad;
  check_race(place, lane, {cell.write, writes ? cell.read : Touch{}});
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
  const bool is_shared = world_.interface().space(place.space).storage == Storage::kShared;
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

void Memory::meet_in_subgroup(const LaneDomain& domain, Fence fence) {
  ++time_;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (!orders(fence, fence.in_subgroup, kind)) continue;
    for (const int lane : Each(domain.active)) met_in_subgroup_[domain.first_lane + lane][kind] = time_;
  }
}

void Memory::meet_in_workgroup(Fence fence) {
  ++time_;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (orders(fence, fence.in_workgroup, kind)) met_in_workgroup_[kind] = time_;
  }
}

}  // namespace lockstep::interp
