// The memory that the lanes of a run share: what they have written over the world, and who touched each place since
// the last barrier.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "ir/coherence.h"
#include "ir/interp/machine/lane_domain.h"
#include "ir/interp/machine/run.h"
#include "ir/interp/machine/table.h"
#include "ir/interp/machine/world.h"

namespace lockstep::interp {

// Why a run stopped early.
struct Stop {
  Ending ending = Ending::kFinished;
  std::string reason;
  bool is_unavoidable =
      false;  // No clamp or guard of one lane would help: a race, a divergent barrier, an empty array.
};

// One scalar of a buffer, an image or shared memory.
struct SharedCell {
  struct Touch {
    static constexpr int16_t kNobody = -1;
    static constexpr int16_t kSeveral = -2;
    int16_t lane = kNobody;
    int16_t subgroup = kNobody;
    uint32_t time = 0;
    Coherence coherence = {false, kCrossDeviceScope};  // The weakest of those that it stands for.
  };

  LaneValue value;
  Type type;
  int writer = kAllLanes;   // The last one; kAllLanes if there was none.
  Op reduction = Op::kMov;  // Of the atomics since the last store.
  uint64_t history = 0;     // A hash of its atomics so far, while bounds are tracked.
  Touch read, write, atomic_read, atomic_write;
};

// SPIR-V's Memory Semantics of a barrier and of the memory barriers just before it.
struct Fence {
  uint32_t in_subgroup = 0;
  uint32_t in_workgroup = 0;  // Only of those whose scope is that wide.
};

// Reads and writes one scalar in one lane of the workgroup. After a fault it sets `stop` and carries on.
class Memory {
 public:
  Memory(World& world, Stop& stop) : world_(world), stop_(stop) {}
  // A run that tracks error bounds knows from the run before it which atomics are contended.
  // `is_partial`: the workgroup has lanes that do not run.
  void reset(bool is_partial, bool is_tracked);

  // That of the loads and stores that follow.
  Coherence coherence;

  LaneValue load(LaneDomain& domain, const Place& place, Type type, int lane);
  void store(LaneDomain& domain, const Place& place, Type type, int lane, const LaneValue& value);
  // Gives the old value.
  LaneValue atomic(LaneDomain& domain, const Instr& instr, const Place& place, Type type, int lane,
                   const LaneValue& expected, const LaneValue& operand);
  // The domain's active lanes meet; all subgroups meet.
  void meet_in_subgroup(const LaneDomain& domain, Fence fence);
  void meet_in_workgroup(Fence fence);

  const Table<SharedCell>& cells() const { return cells_; }

  // Equal at two times of a run if memory is. It differs after any atomic, which another invocation might answer.
  uint64_t fingerprint() const { return fingerprint_; }
  void note_change(const Place& place, uint64_t old_bits, uint64_t new_bits);
  void note_outside_influence() { fingerprint_ = mix(fingerprint_, 1); }
  // It read shared memory that only a lane which does not run can have written.
  bool read_from_other_subgroup() const { return read_from_other_subgroup_; }

 private:
  using Touch = SharedCell::Touch;
  static constexpr size_t kKinds = 4;  // Buffers, shared memory, images and outputs.
  // For each kind, the time just after the latest barrier that orders it; that also makes writes available; that makes
  // them visible; and that does both.
  using Meetings = std::array<std::array<uint32_t, 4>, kKinds>;

  LaneValue load_in_cells(LaneDomain& domain, const Place& place, Type type, int lane, int granule);
  void note_meeting(Meetings& meetings, Fence fence, uint32_t semantics) const;

  SharedCell& cell_at(LaneDomain& domain, const Place& place, Type type);
  int subgroup_of(int lane) const { return lane / world_.inputs().subgroup_size; }
  bool unordered(const Place& place, const Touch& touch, int lane, bool is_write = false, bool reads = false) const;
  void record(const Place& place, Touch& touch, int lane) const;
  void check_race(const Place& place, int lane, const Touch& write, bool reads, std::initializer_list<Touch> others);
  void note_read(const Place& place, SharedCell& cell);
  void overwrite(const Place& place, SharedCell& cell, int lane, const LaneValue& value);

  World& world_;
  Stop& stop_;
  Table<SharedCell> cells_;
  std::set<Place> contended_;
  uint32_t time_ = 0;                      // Barriers so far, of any subgroup.
  std::vector<Meetings> met_in_subgroup_;  // Each lane's, once any has passed a barrier.
  Meetings met_in_workgroup_{};
  uint64_t fingerprint_ = 0;
  bool is_partial_ = false;
  bool read_from_other_subgroup_ = false;
};

}  // namespace lockstep::interp
