// Executes a shader for all lanes of a subgroup at once, walking its tree of regions under a mask of active lanes.
//
// A machine is made once for a shader and run many times; what the last run left can be read from it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/access.h"
#include "ir/interp/machine/lane_domain.h"
#include "ir/interp/machine/memory.h"
#include "ir/interp/machine/world.h"
#include "ir/narrowing.h"
#include "ir/semantics/evaluate.h"

namespace lockstep::interp {

// Sees each value as it is computed, in the domain's active lanes.
class Observer {
 public:
  virtual ~Observer() = default;
  // A phi, a parameter and a call have the one source that they copy. A store's value is what it stores.
  virtual void on_value(LaneDomain& domain, const Instr& instr, std::span<const Operand> sources,
                        const Words& value) = 0;
  // Follows on_value() for each scalar that a lane reads or writes.
  virtual void on_access(const Instr& instr, const Place& place, int lane, int component) = 0;
};

struct RunSettings {
  uint64_t fuel = 0;
  bool follow_undefined = false;          // Branch on an undefined value, or index by it, instead of stopping.
  int choice = 0;                         // See LaneDomain::reset().
  std::optional<AllowedChoices> allowed;  // Track bounds. The run before must have been the same one without.
  const NarrowingMap* narrowing = nullptr;
  Observer* observer = nullptr;
};

// All that a run leaves outside memory.
struct Outcome {
  Stop stop;
  const Instr* stopped_at = nullptr;
  uint64_t steps = 0;
  Lanes discarded = 0;  // Or demoted.
  bool followed_undefined = false;
  std::vector<uint64_t> barriers;  // For each lane, a hash of those that it passed. Empty if no lane passed any.
  ErrorBound control;              // Of all branch conditions and indices together.
  bool touched = false;            // Some value was not firm.
  bool near_tie = false;
};

class Machine {
 public:
  Machine(const Shader& shader, World& world, const Target& target);

  const Outcome& run(const RunSettings& settings);
  const Outcome& outcome() const { return outcome_; }
  const Memory& memory() const { return memory_; }

  struct Written {
    Place place;  // With a lane only for an output.
    Type type;
    int lane;
    LaneValue value;
  };
  // The outputs of the lanes that were kept, and the cells of buffers and images that were written.
  void collect_writes(std::vector<Written>& out);
  std::optional<Written> written_at(const Place& place);

 private:
  static constexpr uint32_t kUnset = ~0U;

  // A construct or a call that is being executed.
  struct Frame {
    const Instr* construct;
    Frame* outer;
    Lanes left = 0;  // Lanes that have broken to its end, or returned.
    Lanes continued = 0;
    int departures = 0;  // In how many groups they did.
    int continuations = 0;
  };
  // What is known of one function, with a table entry for each of its instructions.
  struct Code {
    size_t index = 0;
    std::vector<uint32_t> registers;
    std::vector<uint32_t> accesses;
  };
  // An earlier state of a loop, to see whether it comes again.
  struct Snapshot {
    uint64_t iteration = 0;
    std::vector<uint64_t> state;
  };

  bool stopped() const { return outcome_.stop.ending != Ending::kFinished; }
  void stop(Ending ending, std::string reason);
  Words registers_of(const Instr& instr);
  Words read(const Operand& operand) { return read_operand(operand, registers_of(*operand.def)); }
  std::span<const Words> read_sources(const Instr& instr);
  void define(const Instr& instr, std::span<const Operand> sources, Words value);
  Narrowing narrowing_of(const Instr& instr) const;
  Words narrowed(Words value, Type type, Narrowing narrowing);
  void steer_by(Word value);

  // machine.cc: control flow.
  void run_region(const Region& region, Lanes lanes);
  void execute(const Instr& instr);
  void run_construct(const Instr& construct);
  void run_switch(const Instr& construct);
  void run_loop(const Instr& loop, Frame& frame);
  bool repeats(const Instr& loop, uint64_t iteration, Snapshot& snapshot);
  void rejoin(Lanes entered, int groups);
  void jump(const Instr& instr);
  void feed_phis(const Instr* first, const Instr& edge);
  void call(const Instr& instr);
  void return_value(const Instr& instr);
  void signal(const Instr& instr);
  void compute(const Instr& instr);
  void add_open_choices(const Instr& instr, Words& result);

  // machine_memory.cc
  void access_memory(const Instr& instr);
  const Access& access_of(const Instr& instr);
  Lanes locate(const Instr& instr, const Access& access, uint32_t space, std::span<const Words> sources);
  Word access_lane_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word value);
  Word access_shared_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word expected, Word value);

  const Shader& shader_;
  World& world_;
  const Target& target_;
  std::unordered_map<const Function*, Code> code_;
  std::vector<Access> accesses_;

  RunSettings settings_;
  Outcome outcome_;
  Tracker tracker_;
  LaneDomain domain_;
  Memory memory_;
  Code* current_ = nullptr;
  Frame* frame_ = nullptr;
  Lanes launched_ = 0;
  bool narrow_all_ = false;      // Within a builtin that may run in 16 bits.
  bool loosely_joined_ = false;  // Lanes have rejoined where SPIR-V does not promise it.
  std::vector<Words> sources_;
  std::array<uint64_t, kMaxLanes> offsets_{};
};

// Lanes of one workgroup; every lane, outside compute shaders.
uint64_t invocations_of(const Shader& shader);

}  // namespace lockstep::interp
