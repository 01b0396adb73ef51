// Runs a shader on terms. Its parts: control.cc, loops.cc, counters.cc, state.cc, values.cc, spaces.cc, accesses.cc,
// effects.cc, pipeline.cc, inputs.cc and textures.cc.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/access.h"
#include "ir/semantics/evaluate.h"
#include "ir/semantics/float_rules.h"
#include "smt/encode/encoding.h"

namespace lockstep::smt {

// An unknown of one lane in one iteration of `loop`.
Term state_symbol(Terms& terms, uint64_t loop, const std::string& slot, Type type, Symbol::Role role);

inline bool is_plain_local(const Variable& variable) {
  return variable.storage == Storage::kLocal && !variable.is_volatile;
}

class Encoder {
 public:
  Encoder(Terms& terms, Subject& subject, const EncodeOptions& options, const Pairing& pairing, const Encoding* before);

  Encoding run();

 private:
  using Value = std::array<Term, kMaxComponents>;

  // One call of a function.
  struct Frame {
    const Function& function;
    std::span<const Narrowing> narrowing;
    bool all_relaxed = false;
    std::vector<Value> values;
  };

  // Lanes on their way to the end of a construct or a call, or to the start of a loop.
  struct Jump {
    const void* target;  // The construct, the frame that returns, or null for a discard.
    bool continues;
    Term when;
    std::vector<Term> scalars;  // For the phis there.
  };

  // Enough to undo an attempt at a loop.
  struct Mark {
    Memory::Time time;
    size_t loops, effects, undefined_behaviour, facts, jumps, undefined;
    Term path, cut_short;
    size_t obligations;
  };

  // The loop may not end soon; it has been seen to; or the lanes that go on are dropped.
  enum class Unrolling : uint8_t { kTentative, kCounted, kCutShort };

  // control.cc
  void run_region(const Region& region);
  void run_construct(const Instr& construct);
  bool is_dead();
  void run_arms(const Instr& construct);
  void run_jump(const Instr& jump);
  void run_call(const Instr& call);
  std::vector<Term> run_function(Frame& frame);
  // Takes the jumps since `first` that go to `target`, and makes their lanes the current ones.
  std::vector<Term> gather(const void* target, bool continues, size_t first);
  std::vector<Term> incoming(std::span<Instr* const> phis, const Instr* edge);
  void assign(std::span<Instr* const> phis, std::span<const Term> scalars);
  Term choose_freely(const LoopHints::FreeBranch& branch, Term selector);
  Term where_undefined(Term selector);
  void add_undefined_behaviour(Term condition, const Instr& instr);
  void add_fact(Term fact);

  // loops.cc
  void run_loop(const Instr& loop);
  bool unroll(const Instr& loop, int limit, Unrolling how);
  void summarise(const Instr& loop, uint64_t key);
  void run_iteration(const Instr& loop, LoopSummary& summary, LoopPlan& plan, std::span<const Term> steps);
  void finish_loop(LoopSummary& summary, const Mark& start);
  const std::vector<const Instr*>& escaping_values(const Instr& loop);
  Mark mark() const;
  void undo(const Mark& mark);

  // counters.cc
  using Steps = std::map<Term, Term>;  // What each iteration adds to an unknown.
  bool is_invariant(Term term, const LoopSummary& loop, const Steps& counters = {}) const;
  std::vector<Term> fixed_steps(const LoopSummary& summary);
  Term bound_counter(const LoopSummary& summary, const LoopSlot& slot, const Node& test, bool holds);
  Term bound_counters(const LoopSummary& summary, Term went_on);
  Term recall_last_iteration(const LoopSummary& summary, Term went_on);
  Term loop_invariant(const LoopSummary& summary, const Mark& start);

  // state.cc
  void bind_state(LoopSummary& summary, LoopPlan& plan, size_t phis, std::span<const Term> steps);
  std::vector<const Link*> links_into(const LoopSummary& summary, bool of_arrays) const;
  void bind_slot(LoopSummary& summary, size_t index, const LoopPlan::Slot& plan, const Link* link, Term step);
  void bind_memory(LoopSummary& summary, const LoopPlan& plan, size_t phis);
  void settle_cells(const LoopSummary& summary);
  bool is_carried(const Space& space, const Footprint& footprint) const;
  Term cell_value(const LoopPlan& plan, const LoopPlan::Cell& cell);
  bool is_uniform_state(Term value);
  bool revise(const LoopSummary& summary, LoopPlan& plan);

  // values.cc
  Value definition(const Instr& instr);
  Words read(const Operand& operand);
  std::vector<Words> read_sources(const Instr& instr);
  void define(const Instr& instr, const Words& words);
  void run_alu(const Instr& instr);
  Word as_float_operation(const Instr& instr, Word value);
  Term require_divisor(const Instr& instr, std::span<const Words> sources, Narrowing narrow);
  Words narrow_integer_alu(const Instr& instr, std::vector<Words> sources, const Words& full);
  void run_across_lanes(const Instr& instr);
  void combine_lanes(const Instr& instr);
  std::optional<Words> uniform_rewrite(const Instr& instr, std::span<const Words> sources);
  Word sum_of_uniform(const Instr& instr, Word condition, Word value);
  std::optional<Words> sum_of_choice(const Instr& instr, const Words& operand);
  std::optional<Word> count_with_own_lane(const Instr& instr, std::span<const Words> sources);
  Narrowing narrowing(const Instr& instr) const;
  Permissions permissions(const Instr& instr) const;
  // `value`, or that value after 16 bits have held it.
  Term relax(Term value, Type type, Narrowing narrowing);

  // spaces.cc
  void name_shared_variables(std::span<const Instr* const> accesses);
  void survey_memory();
  bool is_never_read(const Variable& variable) const;
  int cell_width(const Variable& variable, Type type) const;
  Space space_of(const Variable& variable, int width) const;

  // accesses.cc
  void run_access(const Instr& instr);
  void run_load(const Instr& instr, const Access& access, const Space& space, const Place& place, Term in_bounds);
  void run_store(const Instr& instr, const Access& access, const Space& space, const Place& place, Term in_bounds);
  Term read_cell(const Space& space, const Place& place, Type type);
  Term unclamped(Term index, Term bound, Term path);
  void require_below(const Instr& instr, Term index, Term bound, Term path);
  Place locate(const Instr& instr, const Access& access, Term& in_bounds);
  Place locate_address(const Instr& instr, const Access& access, Term path);
  std::map<uint32_t, Term> sized_bounds(const Instr& instr, const Access& access);
  Term is_helper();

  // effects.cc
  void run_ordered_access(const Instr& instr, const Place& place, std::vector<Term> args, Term in_bounds);
  std::optional<Word> merge_atomic(const Instr& instr, const Effect& effect, const Footprint& footprint);
  void run_signal(const Instr& instr);
  Effect* adjacent_effect(Term guard);
  bool is_other_arm(const Effect& effect);
  Words add_effect(const Instr& instr, Effect effect, const Footprint& footprint);
  Word effect_result(Type type, size_t number, size_t component);
  std::string describe_coherence(const Instr& instr) const;
  Ordering ordering_of(const Instr& instr) const;

  // pipeline.cc
  void run_pipeline(const Instr& instr);
  void forget_outputs();

  // inputs.cc
  Term array_length(const Instr& instr);
  std::optional<Term> known_value(const Variable& variable, uint64_t offset);
  std::optional<Term> specialised(const Variable& constant);
  Term size_of(std::string_view formula, uint32_t most);
  Term workgroup_size(int axis);
  std::optional<uint64_t> invocations();
  Term invocation_id(const std::string& builtin, int axis);
  Term local_index();
  Term starts_as_helper();
  void bound_voters(Word condition);

  // textures.cc
  void run_texture(const Instr& tex);
  void run_image_access(const Instr& instr);
  Words texture_size(const Instr& tex, Request request);
  Word texel(const Instr& tex, Request request, int component);
  void require_uniform(const Instr& instr, Term index, bool is_marked, bool in_workgroup);
  Term descriptor_count(const Variable& array);
  Term check_descriptor(const Instr& instr, const Variable* variable, Term index, Flag mark);

  Terms& terms_;
  Subject& subject_;
  const EncodeOptions& options_;
  const Pairing& pairing_;
  const Encoding* before_;

  FloatRules rules_;
  Encoding out_;
  LaneDomain lanes_;
  Frame* frame_ = nullptr;
  std::vector<Jump> jumps_;
  uint64_t context_;   // Tells apart the calls and unrolled iterations that an instruction is in.
  uint64_t loop_ = 0;  // The id of the innermost summarised loop.
  size_t decided_exits_ = 0;
  std::unordered_map<const Instr*, std::vector<const Instr*>> escaping_;

  std::map<const Variable*, std::string> shared_names_;  // Of the shared variables that are ever read.
  std::multimap<Term, const UndefinedBehaviour*> before_indices_;
  std::map<Space, Type> stored_types_;
  bool is_just_after_effect_ = false;  // Since the last, no loop has begun or ended, and no shared memory been touched.
  size_t first_term_;
  std::vector<Space> shared_spaces_;  // Those that other lanes can see, and that the shader or some other may write.
  std::vector<Space> output_spaces_;  // Those that a geometry shader writes.
};

}  // namespace lockstep::smt
