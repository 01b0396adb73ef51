// A best-first search. The simulation says how many of AFTER's loops are out of step, and which is the first; steps are
// tried there, on either side. A proof is attempted only once none is.
#include "smt/reshaping.h"

#include <algorithm>
#include <queue>

#include "ir/builder.h"
#include "ir/transform/loop_steps.h"
#include "smt/precision.h"

namespace lockstep::smt {
namespace {

// In instructions encoded, so that a verdict does not depend on the clock.
constexpr size_t kMaxWork = 600000;
constexpr int kMaxProofs = 16;
// How many steps in a row may fail to bring one more loop into step.
constexpr int kMaxIdleSteps = 2;

constexpr size_t kEveryLoop = SIZE_MAX;

struct Step {
  size_t side;  // 0 is BEFORE.
  size_t loop;  // In the order of the text.
  LoopStep kind;
  int count;
};
using Steps = std::vector<Step>;

// Likeliest first.
constexpr auto kMenu = std::to_array<std::pair<LoopStep, int>>(
    {{LoopStep::kRotate, 1},   {LoopStep::kPeel, 1},     {LoopStep::kUnswitch, 1}, {LoopStep::kFuse, 1},
     {LoopStep::kSinkExit, 1}, {LoopStep::kUnroll, 2},   {LoopStep::kUnroll, 4},   {LoopStep::kSplit, 1},
     {LoopStep::kSplit, 2},    {LoopStep::kSplit, 4},    {LoopStep::kPeel, 2},     {LoopStep::kUnswitch, 2},
     {LoopStep::kFuse, 2},     {LoopStep::kSinkExit, 2}, {LoopStep::kPeel, 3},     {LoopStep::kUnroll, 3},
     {LoopStep::kSplit, 3},    {LoopStep::kUnswitch, 3}, {LoopStep::kFuse, 3},     {LoopStep::kPeel, 4},
     {LoopStep::kUnroll, 8},   {LoopStep::kSplit, 8},    {LoopStep::kSplit, 16}});

std::vector<Instr*> loops_of(const Shader& shader) {
  std::vector<Instr*> loops;
  for (const auto& function : shader.functions()) {
    for (Instr* instr : function->instructions()) {
      if (instr->op == Op::kLoop && !function->is_builtin) loops.push_back(instr);
    }
  }
  return loops;
}

// Writes what may be narrowed on the instructions themselves, and a phi's on a move after it.
void declare_narrowing(Shader& shader) {
  const NarrowingMap map = permitted_narrowing(shader);
  for (size_t i = 0; i < map.size(); ++i) {
    if (shader.functions()[i]->is_builtin) continue;
    for (Instr* instr : shader.functions()[i]->instructions()) {
      const Narrowing narrowing = map[i][instr->id()];
      if (instr->type.is_void()) continue;
      instr->precision = Precision::kHigh;
      if (narrowing == Narrowing::kNone) continue;
      Instr* narrowed = instr->is_phi() ? Builder::after(instr).mov(instr) : instr;
      if (narrowed != instr) instr->replace_uses(narrowed, narrowed);
      narrowed->precision = Precision::kMedium;
      narrowed->flags = (narrowed->flags & ~kUnsigned) | (narrowing == Narrowing::kUnsigned ? kUnsigned : 0);
    }
  }
}

// One side, after its steps.
class Reshaped {
 public:
  Reshaped(const Subject& original, size_t side, const Steps& steps) : shader(original.shader.clone()) {
    if (!original.narrowing.empty()) declare_narrowing(shader);
    for (const Step& step : steps) {
      const std::vector<Instr*> loops = loops_of(shader);
      if (step.loop == kEveryLoop) {
        for (Instr* loop : loops) take_step(shader, *loop, step.kind, step.count, subject.hints);
      } else if (step.side == side) {
        is_valid &= take_step(shader, *loops[step.loop], step.kind, step.count, subject.hints);
      }
    }
    if (original.narrowing.empty()) return;
    for (const auto& function : shader.functions()) {
      for (Instr* instr : function->instructions()) {
        if (instr->is_phi() && !function->is_builtin) instr->precision = Precision::kHigh;
      }
    }
    subject.narrowing = permitted_narrowing(shader);
  }
  Reshaped(const Reshaped&) = delete;
  Reshaped& operator=(const Reshaped&) = delete;

  Shader shader;
  Subject subject{shader};
  bool is_valid = true;
};

struct Candidate {
  int out_of_step;
  bool is_tried;  // A proof has failed, or has no chance, so what is left is to go on from here.
  int idle_steps;
  int spare_loops;
  size_t serial;
  Steps steps;
  bool has_fixed_store;
  std::array<std::vector<size_t>, 2> suspects;  // The loops at which to go on.

  auto rank() const { return std::tie(out_of_step, is_tried, idle_steps, spare_loops, serial); }
  bool operator<(const Candidate& other) const { return other.rank() < rank(); }
};

class Search {
 public:
  Search(ProofContext& context, const Subject& before, const Subject& after, const EncodeOptions& options,
         uint32_t effort)
      : context_(context), before_(before), after_(after), options_(options), effort_(effort) {}

  Attempt run() {
    visit({}, nullptr);
    visit({{0, kEveryLoop, LoopStep::kRotate, 1}}, nullptr);
    while (!queue_.empty() && !is_over()) {
      Candidate from = queue_.top();
      queue_.pop();
      if (std::exchange(from.is_tried, true)) {
        go_on(from);
      } else {
        prove(from);
        queue_.push(std::move(from));
      }
    }
    return result_;
  }

 private:
  bool is_over() const { return result_.proved || work_ > kMaxWork || proofs_ >= kMaxProofs; }

  void go_on(const Candidate& from) {
    if (from.idle_steps >= kMaxIdleSteps) return;
    for (const auto& [kind, count] : kMenu) {
      // Only BEFORE can be told when to hand over, since AFTER is encoded second.
      for (size_t side = 0; side < (kind == LoopStep::kSplit ? 1 : 2); ++side) {
        for (const size_t loop : from.suspects[side]) {
          Steps steps = from.steps;
          steps.push_back({side, loop, kind, count});
          visit(std::move(steps), &from);
        }
      }
    }
  }

  void visit(Steps steps, const Candidate* from) {
    if (is_over()) return;
    context_.terms.budget().check_time();
    Reshaped before(before_, 0, steps);
    Reshaped after(after_, 1, steps);
    work_ += (before.shader.instruction_count() + after.shader.instruction_count()) * (1 + (steps.size() / 4));
    if (!before.is_valid || !after.is_valid) return;
    Fit fit = measure_fit(context_, before.subject, after.subject, options_);
    if (fit.out_of_step != 0 && fit.has_fixed_store) {
      EncodeOptions carrying = options_;
      carrying.carries_fixed_cells = true;
      fit =
          std::ranges::min(fit, measure_fit(context_, before.subject, after.subject, carrying), {}, &Fit::out_of_step);
    }
    if (from != nullptr && fit.out_of_step > from->out_of_step) return;
    const int idle_steps = from == nullptr || fit.out_of_step < from->out_of_step ? 0 : from->idle_steps + 1;
    Candidate candidate{fit.out_of_step, fit.out_of_step != 0, idle_steps,          fit.spare,
                        serial_++,       std::move(steps),     fit.has_fixed_store, {}};
    for (const size_t side : {0, 1}) {
      const std::vector<Instr*> loops = loops_of((side == 0 ? before : after).shader);
      for (size_t i = 0; i < loops.size(); ++i) {
        if (fit.suspects[side].contains(loops[i])) candidate.suspects[side].push_back(i);
      }
    }
    queue_.push(std::move(candidate));
  }

  void prove(const Candidate& candidate) {
    Reshaped before(before_, 0, candidate.steps);
    Reshaped after(after_, 1, candidate.steps);
    ++proofs_;
    EncodeOptions way = options_;
    way.recalls_last_iteration = true;
    for (const bool carries : {false, true}) {
      for (const bool closed_forms : {false, true}) {
        if (result_.proved || (carries && !candidate.has_fixed_store)) continue;
        way.carries_fixed_cells = carries;
        way.closed_forms = closed_forms;
        result_ = attempt_proof(context_, before.subject, after.subject, way, effort_);
      }
    }
  }

  ProofContext& context_;
  const Subject& before_;
  const Subject& after_;
  const EncodeOptions& options_;
  uint32_t effort_;
  std::priority_queue<Candidate> queue_;
  size_t serial_ = 0;
  size_t work_ = 0;
  int proofs_ = 0;
  Attempt result_;
};

}  // namespace

Attempt prove_reshaped(ProofContext& context, const Subject& before, const Subject& after, const EncodeOptions& options,
                       uint32_t effort) {
  return Search(context, before, after, options, effort).run();
}

}  // namespace lockstep::smt
