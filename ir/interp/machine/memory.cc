#include "ir/interp/machine/memory.h"

#include <algorithm>
#include <utility>

#include "support/strings.h"

namespace lockstep::interp {
namespace {

// SPIR-V's bits for buffers, shared memory and images.
constexpr std::array<uint32_t, 3> kStorageSemantics = {0x40, 0x100, 0x800};

uint64_t mark(const Place& place, uint64_t bits) { return mix(place.hash() + bits); }

}  // namespace

void Memory::reset(bool other_subgroups) {
  lane_cells_.clear();
  shared_cells_.clear();
  if (domain_.tracker() == nullptr) contended_.clear();
  if (time_ != 0) last_barrier_ = {};
  time_ = fenced_ = 0;
  fingerprint_ = 0;
  other_subgroups_ = other_subgroups;
  read_from_other_subgroup_ = false;
}

LaneCell& Memory::lane_cell(uint32_t space, uint64_t offset, Type type, Lanes reading) {
  LaneCell& cell = lane_cells_[{space, kAllLanes, offset}];
  const bool is_input = world_.interface().space(space).storage == Storage::kInput;
  if (cell.type.is_void()) {
    cell = {{&domain_, domain_.add_lasting(1), type.bits}, type};
    domain_.fill(cell.word, 0);
    if (!is_input) domain_.make_undefined(cell.word, ~Lanes{0});
  } else if (cell.type.bits != type.bits) {
    stop_ = {Ending::kUnsupported,
             cat(world_.interface().name_of({space, kAllLanes, offset}), " is used at two widths")};
  }
  if (!is_input) return cell;
  for (const int lane : Each(reading & ~cell.ready))
    domain_.bits(cell.word)[lane] = world_.read({space, lane, offset}, type);
  cell.ready |= reading;
  return cell;
}

void Memory::store_lanes(uint32_t space, uint64_t offset, Type type, Word value) {
  LaneCell& cell = lane_cell(space, offset, type, 0);
  const uint64_t* old_bits = domain_.bits(cell.word);
  const uint64_t* new_bits = domain_.bits(value);
  for (const int lane : Each(domain_.active)) {
    if (old_bits[lane] == new_bits[lane]) continue;
    fingerprint_ += mark({space, lane, offset}, new_bits[lane]) - mark({space, lane, offset}, old_bits[lane]);
  }
  domain_.assign(cell.word, value);
  cell.ready |= domain_.active;
}

SharedCell& Memory::shared_cell(const Place& place, Type type) {
  SharedCell& cell = shared_cells_[place];
  const bool is_shared = world_.interface().space(place.space).storage == Storage::kShared;
  if (cell.type.bits != type.bits && !is_shared && !world_.claim(place, type))
    stop_ = {Ending::kUnsupported, cat(world_.interface().name_of(place), " is writable and used at two widths")};
  if (cell.type.is_void() && is_shared) cell.value = {{domain_.choose(0, type.bits)}, true};
  if (cell.type.is_void()) cell.type = type;
  return cell;
}

bool Memory::unordered(const Place& place, const Touch& touch, int lane) const {
  if (touch.lane == Touch::kNobody || touch.lane == lane) return false;
  const Storage storage = world_.interface().space(place.space).storage;
  const auto& last = last_barrier_[storage == Storage::kShared ? 1 : (storage == Storage::kImage ? 2 : 0)];
  return last[lane] <= touch.time || (touch.lane != Touch::kSeveral && last[touch.lane] <= touch.time);
}

void Memory::record(const Place& place, Touch& touch, int lane) const {
  touch = {unordered(place, touch, lane) ? Touch::kSeveral : lane, time_};
}

void Memory::check_race(const Place& place, int lane, std::initializer_list<Touch> earlier) {
  for (const Touch& touch : earlier) {
    if (!unordered(place, touch, lane) || stop_.ending != Ending::kFinished) continue;
    stop_ = {Ending::kUndefinedBehaviour, cat("lane ", lane, " races with ",
                                              touch.lane == Touch::kSeveral ? "other lanes" : cat("lane ", touch.lane),
                                              " on ", world_.interface().name_of(place))};
  }
}

void Memory::note_read(const Place& place, const SharedCell& cell) {
  if (cell.writer != kAllLanes) return;
  if (world_.interface().space(place.space).storage == Storage::kShared) {
    read_from_other_subgroup_ |= other_subgroups_ && time_ != 0;
  } else {
    shared_cells_[place].value.bits = world_.read(place, cell.type);
  }
}

void Memory::overwrite(const Place& place, SharedCell& cell, int lane, const LaneValue& value) {
  fingerprint_ += mark(place, value.bits) - (cell.writer == kAllLanes ? 0 : mark(place, cell.value.bits));
  cell.value = value;
  cell.writer = lane;
}

LaneValue Memory::load(const Place& place, Type type, int lane) {
  const Space& space = world_.interface().space(place.space);
  if (!space.writable && !space.aliased) return {{world_.read(place, type)}};
  SharedCell& cell = shared_cell(place, type);
  check_race(place, lane, {cell.write, cell.atomic_write});
  record(place, cell.read, lane);
  note_read(place, cell);
  return cell.value;
}

void Memory::store(const Place& place, Type type, int lane, const LaneValue& value) {
  SharedCell& cell = shared_cell(place, type);
  check_race(place, lane, {cell.write, cell.read, cell.atomic_write, cell.atomic_read});
  record(place, cell.write, lane);
  overwrite(place, cell, lane, value);
  cell.type = type;
  cell.reduction = Op::kMov;
}

LaneValue Memory::atomic(const Instr& instr, const Place& place, Type type, int lane, const LaneValue& expected,
                         const LaneValue& operand) {
  SharedCell& cell = shared_cell(place, type);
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
    next = domain_.combine_scalars(instr.reduction, type.bits, old, operand, instr.has(kFlush));
  if (instr.op == Op::kAtomicCompare) {
    if (old.bits == expected.bits) next = operand;
    for (const LaneValue& compared : {old, expected}) {
      next.undefined |= compared.undefined;
      next.bound.follow_bits(compared.bound);
    }
  }
  // Other subgroups of the workgroup share this cell, and may have come first.
  const bool is_shared = world_.interface().space(place.space).storage == Storage::kShared;
  if (domain_.tracker() != nullptr && (contended_.contains(place) || (is_shared && other_subgroups_))) {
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

void Memory::barrier(uint32_t semantics, bool waits) {
  fenced_ |= semantics;
  if (!waits) return;
  ++time_;
  const uint32_t ordered = std::exchange(fenced_, 0);
  // A barrier that names no storage orders all of it.
  const bool all = std::ranges::none_of(kStorageSemantics, [&](uint32_t bit) { return (ordered & bit) != 0; });
  for (size_t kind = 0; kind < kStorageSemantics.size(); ++kind) {
    if (!all && (ordered & kStorageSemantics[kind]) == 0) continue;
    for (const int lane : Each(domain_.active)) last_barrier_[kind][lane] = time_;
  }
}

}  // namespace lockstep::interp
