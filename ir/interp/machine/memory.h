// The memory of one run: what it has written over the world, and who touched each place since the last barrier.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>

#include "ir/interp/machine/lane_domain.h"
#include "ir/interp/machine/run.h"
#include "ir/interp/machine/table.h"
#include "ir/interp/machine/world.h"

namespace lockstep::interp {

// Why a run stopped early.
struct Stop {
  Ending ending = Ending::kFinished;
  std::string reason;
};

// One scalar of an input, an output or a local, for all lanes.
struct LaneCell {
  Word word;
  Type type;
  Lanes ready = 0;  // An input's lanes that were fetched; otherwise those that were written.
};

// One scalar of a buffer, an image or shared memory.
struct SharedCell {
  struct Touch {
    static constexpr int kNobody = -1;
    static constexpr int kSeveral = -2;
    int lane = kNobody;
    uint32_t time = 0;
  };

  LaneValue value;
  Type type;
  int writer = kAllLanes;   // The last one; kAllLanes if there was none.
  Op reduction = Op::kMov;  // Of the atomics since the last store.
  Touch read, write, atomic_read, atomic_write;
};

// Reads and writes one scalar in one lane. After a fault it sets `stop` and carries on.
class Memory {
 public:
  Memory(World& world, LaneDomain& domain, Stop& stop) : world_(world), domain_(domain), stop_(stop) {}

  // A run that tracks error bounds knows from the run before it which atomics are contended.
  void reset(bool other_subgroups);

  LaneCell& lane_cell(uint32_t space, uint64_t offset, Type type, Lanes reading);
  void store_lanes(uint32_t space, uint64_t offset, Type type, Word value);
  LaneValue load(const Place& place, Type type, int lane);
  void store(const Place& place, Type type, int lane, const LaneValue& value);
  // Gives the old value.
  LaneValue atomic(const Instr& instr, const Place& place, Type type, int lane, const LaneValue& expected,
                   const LaneValue& operand);
  // `semantics` is SPIR-V's. Its storage classes, with those of the memory barriers just before, say what is ordered.
  void barrier(uint32_t semantics, bool waits);

  const Table<LaneCell>& lane_cells() const { return lane_cells_; }
  const Table<SharedCell>& shared_cells() const { return shared_cells_; }
  // Equal at two times of a run if memory is. It differs after any atomic, which another invocation might answer.
  uint64_t fingerprint() const { return fingerprint_; }
  void note_outside_influence() { fingerprint_ = mix(fingerprint_, 1); }
  // It read shared memory that only another subgroup can have written.
  bool read_from_other_subgroup() const { return read_from_other_subgroup_; }

 private:
  using Touch = SharedCell::Touch;

  SharedCell& shared_cell(const Place& place, Type type);
  bool unordered(const Place& place, const Touch& touch, int lane) const;
  void record(const Place& place, Touch& touch, int lane) const;
  void check_race(const Place& place, int lane, std::initializer_list<Touch> earlier);
  void note_read(const Place& place, const SharedCell& cell);
  void overwrite(const Place& place, SharedCell& cell, int lane, const LaneValue& value);

  World& world_;
  LaneDomain& domain_;
  Stop& stop_;
  Table<LaneCell> lane_cells_;
  Table<SharedCell> shared_cells_;
  std::set<Place> contended_;
  uint32_t time_ = 0;  // Barriers so far.
  // For buffers, shared memory and images: the time just after each lane's latest barrier that orders them.
  std::array<std::array<uint32_t, kMaxLanes>, 3> last_barrier_{};
  uint32_t fenced_ = 0;  // The semantics of the memory barriers since the last barrier.
  uint64_t fingerprint_ = 0;
  bool other_subgroups_ = false;
  bool read_from_other_subgroup_ = false;
};

}  // namespace lockstep::interp
