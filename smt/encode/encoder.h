// Runs a shader on terms. Its parts: control.cc, loops.cc, values.cc, accesses.cc, inputs.cc and textures.cc.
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
  };

  // control.cc
  void run_region(const Region& region);
  void run_construct(const Instr& construct);
  void run_arms(const Instr& construct);
  void run_jump(const Instr& jump);
  void run_call(const Instr& call);
  std::vector<Term> run_function(Frame& frame);
  // Takes the jumps since `first` that go to `target`, and makes their lanes the current ones.
  std::vector<Term> gather(const void* target, bool continues, size_t first);
  std::vector<Term> incoming(std::span<Instr* const> phis, const Instr* edge);
  void assign(std::span<Instr* const> phis, std::span<const Term> scalars);
  Term where_undefined(Term selector);
  void add_undefined_behaviour(Term condition, const Instr& instr);
  void add_fact(Term fact);

  // loops.cc
  void run_loop(const Instr& loop);
  bool unroll(const Instr& loop, int limit, bool may_cut_short);
  void summarise(const Instr& loop, uint64_t key);
  void run_iteration(const Instr& loop, LoopSummary& summary, LoopPlan& plan, std::span<const Term> steps);
  std::vector<const Link*> links_into(const LoopSummary& summary) const;
  void bind_slot(LoopSummary& summary, size_t index, const LoopPlan::Slot& plan, const Link* link, Term step);
  bool is_uniform_state(Term value);
  bool revise(const LoopSummary& summary, LoopPlan& plan);
  std::vector<Term> fixed_steps(const LoopSummary& summary, const Mark& start);
  bool is_invariant(Term term, const Mark& start) const;
  void bound_counters(const LoopSummary& summary, const Mark& start);
  void finish_loop(LoopSummary& summary, const Mark& start);
  const std::vector<const Instr*>& escaping_values(const Instr& loop);
  Mark mark() const;
  void undo(const Mark& mark);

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

  // accesses.cc
  void survey_memory();
  Access local_access(const Instr& instr);
  void run_access(const Instr& instr);
  void run_load(const Instr& instr, const Access& access, const Place& place, Term in_bounds);
  void run_store(const Instr& instr, const Access& access, const Place& place, Term in_bounds);
  void run_ordered_access(const Instr& instr, std::vector<Term> args, Term in_bounds);
  void run_signal(const Instr& instr);
  Place locate(const Instr& instr, const Access& access, Term& in_bounds);

  Space space_of(const Variable& variable, int width) const;
  Term is_helper();
  Words add_effect(const Instr& instr, std::string name, Term guard, std::vector<Term> args,
                   std::vector<Space> published);

  // inputs.cc
  Term array_length(const Instr& instr);
  std::optional<Term> known_value(const Variable& variable, uint64_t offset);
  std::optional<Term> specialised(const Variable& constant);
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
  void check_descriptor(const Instr& instr, const Variable* variable, Term index, Flag mark);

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

  std::map<const Variable*, std::string> private_names_;  // Of the locals and shared variables that are ever read.
  std::map<const Variable*, Variable> local_layouts_;
  std::vector<Space> shared_spaces_;  // Those that the shader writes and other lanes can see.
};

}  // namespace lockstep::smt
