// Executes a shader for all lanes of a subgroup at once, walking its tree of regions under a mask of active lanes.
// Its parts: subgroup_control.cc, subgroup_values.cc, subgroup_memory.cc, subgroup_pipeline.cc,
// subgroup_matrices.cc and subgroup_callbacks.cc.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/access.h"
#include "ir/foreign.h"
#include "ir/interp/machine/callbacks.h"
#include "ir/interp/machine/settings.h"
#include "ir/interp/machine/steering.h"
#include "ir/interp/machine/tensor.h"
#include "ir/interp/machine/undecided.h"
#include "ir/semantics/float_rules.h"
#include "ir/shader.h"
#include "ir/target.h"

namespace lockstep::interp {

// What the subgroups of one run have in common.
struct Workgroup {
  const Shader& shader;
  World& world;
  const Target& target;
  FloatRules rules = {shader, world.interface().are_all_vulkan()};
  RunSettings settings = {};
  Outcome outcome = {};
  Tracker tracker = {};
  Memory memory = {world, outcome.stop};
  UndecidedPlaces undecided = {};
  std::unordered_map<const Instr*, Influence> influences = {};
  std::map<const Instr*, Steering> steerings = {};
  std::unordered_set<const Instr*> used = {};                    // All that has a part in some effect or branch.
  std::unordered_map<const Function*, Spelling> spellings = {};  // Of foreign instructions.
  // What one lane holds of a cooperative matrix. A value that stands for one is its place here, from 1.
  std::vector<std::vector<LaneValue>> matrices = {};
  std::vector<Tensor> tensors = {};                         // Likewise.
  std::optional<std::array<uint64_t, 2>> mesh_counts = {};  // Of vertices and primitives, once they are set.
};

class Subgroup {
 public:
  // Where it waits for the rest of its workgroup.
  struct Barrier {
    const Instr* instr = nullptr;
    uint64_t instance = 0;  // A hash of the calls and iterations that it is in.
    Fence fence = {};
  };

  explicit Subgroup(Workgroup& workgroup);

  // `first` is the number of its lane 0 in the workgroup.
  void start(int first, Lanes launched);
  // Runs until it ends, or has to wait.
  void resume();
  const Barrier& barrier() const { return barrier_; }
  Lanes discarded() const { return discarded_; }

  // Of the lanes that were kept.
  void collect_outputs(std::vector<Written>& out);
  std::optional<Written> output_at(const Place& place);

 private:
  static constexpr uint32_t kUnset = ~0U;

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

  // A construct or a call that is being executed.
  struct Frame {
    const Instr* construct;  // Null for the entry point.
    Code* code;              // Of the function that it stands in.
    Lanes entered;
    Lanes left = 0;  // Lanes that have broken to its end, or returned.
    Lanes continued = 0;
    int departures = 0;  // In how many groups they did.
    int continuations = 0;
    size_t first_arm = 0;    // Where the lanes of each of its regions stand in `arms_`.
    uint64_t turn = 0;       // How many regions or iterations it has begun.
    bool was_loose = false;  // `loosely_joined_` on entry, and after any arm so far.
    bool is_loose = false;
    bool caller_narrows = false;
    Snapshot snapshot = {};
    Lanes undecided = 0;  // These may have gone another way within it, with these influences.
    std::vector<const Influence*> influences = {};
  };

  // One scalar of an input, an output or a local, for all lanes.
  struct LaneCell {
    Word word;
    Type type;
    Lanes ready = 0;  // An input's lanes that were fetched; otherwise those that were written.
  };

  // subgroup_control.cc
  bool stopped() const { return outcome_.stop.ending != Ending::kFinished; }
  void stop(Ending ending, std::string reason, bool is_unavoidable = false);
  int number_of(int lane) const { return domain_.first_lane + lane; }
  void execute(const Instr& instr);
  bool is_used(const Instr& instr);
  void enter(const Instr& construct);
  void split_by_cases(const Instr& construct, Word selector);
  void check_branch(const Instr& construct, Word selector);
  Lanes steer_by(Word value);
  void mark_store(const Instr& store, Lanes lanes);
  void end_region();
  void leave();
  bool repeats(Frame& loop);
  void rejoin(Lanes entered, int groups);
  void jump(const Instr& instr);
  void feed_phis(const Instr* first, const Instr& edge);
  void call(const Instr& instr);
  void return_value(const Instr& instr);
  void signal(const Instr& instr);
  void wait_for_workgroup(const Instr& instr);

  // subgroup_values.cc
  Words registers_of(const Instr& instr);
  Words read(const Operand& operand) { return read_operand(operand, registers_of(*operand.def)); }
  std::span<const Words> read_sources(const Instr& instr);
  void define(const Instr& instr, std::span<const Operand> sources, Words value);
  Narrowing narrowing_of(const Instr& instr) const;
  Words narrowed(Words value, Type type, Narrowing narrowing);
  void compute(const Instr& instr);
  void check_division(const Instr& instr, std::span<const Words> sources);
  std::optional<Words> rewritten(const Instr& instr, std::span<const Words> sources);
  Words sample(const Instr& tex, std::span<const Words> sources);
  void add_open_choices(const Instr& instr, std::span<const Words> sources, Words& result);
  bool has_unsure_lanes(const Instr& instr) const;
  void make_anything(Word word, Lanes lanes, Choice why);

  // subgroup_memory.cc
  void access_memory(const Instr& instr);
  const Access& access_of(const Instr& instr);
  void check_descriptor(const Instr& instr, const Variable* variable, Word index, Flag mark);
  void require_uniform(Word index, std::string_view what, const Variable& variable);
  Lanes locate(const Instr& instr, const Access& access, uint32_t space, std::span<const Words> sources);
  LaneCell& lane_cell(uint32_t space, uint64_t offset, Type type, Lanes reading);
  void store_lanes(uint32_t space, uint64_t offset, Type type, Word value);
  Word access_lane_cells(const InstrData& instr, uint32_t space, uint64_t shift, Type type, Word value);
  Word access_shared_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word expected, Word value);
  Word in_format(const Instr& instr, int channel, Word value);
  Lanes locate_address(const Instr& instr, const Access& access, Word address);
  void check_mesh_output(const Variable& output, Word index);

  // subgroup_pipeline.cc
  void run_pipeline(const Instr& instr);
  void hand_over(uint32_t space, uint64_t offset);
  void record_event(const Instr& instr, std::span<const Words> operands, std::span<const Type> types);
  void record_cell(uint32_t space, uint64_t offset, Type type, Word value);
  Word read_answer(Op op, uint64_t offset, Type type);
  void emit_vertex(const Instr& instr);
  void set_mesh_outputs(std::span<const Words> counts);
  void run_foreign(const Instr& instr);

  // subgroup_matrices.cc
  class Matrices;
  // False if it has nothing to do with cooperative matrices.
  bool run_on_matrices(const Instr& instr);
  const Spelling& spelling_of(const Instr& instr);
  // Sets `callbacks_`, if they can be run.
  void plan_callbacks(const Instr& caller);

  // subgroup_callbacks.cc
  // False if it is no step of a callback's loop.
  bool run_callback(const Instr& step);
  bool take_callback_step(const Instr& step);
  // False if the addresses in `offsets_` are not of a buffer that is being decoded.
  bool load_for_decoder(const Instr& load, const Access& access);

  Workgroup& workgroup_;
  const Shader& shader_;
  World& world_;
  const RunSettings& settings_;
  Outcome& outcome_;
  Memory& memory_;
  std::unordered_map<const Function*, Code> code_;
  std::vector<Access> accesses_;

  LaneDomain domain_;
  Table<LaneCell> lane_cells_;
  std::vector<Frame> frames_;
  std::vector<Lanes> arms_;
  Code* current_ = nullptr;
  const Instr* next_ = nullptr;
  Barrier barrier_;
  Fence fence_;  // Of the memory barriers since the last barrier.
  uint64_t steps_ = 0;
  Lanes launched_ = 0;
  Lanes discarded_ = 0;
  Lanes demoted_ = 0;
  Lanes undecided_indices_ = 0;  // Of the current memory instruction.
  bool narrow_all_ = false;      // Within a builtin that may run in 16 bits.
  bool loosely_joined_ = false;  // Lanes have rejoined where SPIR-V does not promise it.
  std::vector<Words> sources_;
  std::array<uint64_t, kMaxLanes> offsets_{};
  std::vector<uint32_t> events_;        // How many each lane has had, in a stage that has any.
  std::map<uint32_t, Lanes> in_strip_;  // By stream, the lanes whose last vertex was not followed by an end.
  std::map<uint8_t, Word> objects_;     // A hash of all that has been done to each foreign object.
  std::optional<Callbacks> callbacks_;
};

}  // namespace lockstep::interp
