// Evaluates mediump and lowp arithmetic in 16 bits. The design is that of lower_precision in Mesa's GLSL compiler.
//
//   1. Work out each value's class (ir/analysis/precision.h), and choose the low instructions that have a 16-bit form.
//   2. Drop each connected region of them that only moves values about: it would add conversions and save nothing.
//   3. Narrow the rest in place, with one conversion for each value that crosses a region's border (passes/narrower.h).
//   4. A low call to a builtin goes to a 16-bit copy of it, made once for each signature, and is inlined.
//
// Mesa works on expression trees, where a value has one user. In SSA it has many, so regions are graphs, and a value
// from outside reaches its highp users untouched.
#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/analysis/precision.h"
#include "ir/copier.h"
#include "passes/inliner.h"
#include "passes/narrower.h"
#include "passes/pass.h"

namespace lockstep::passes {
namespace {

// A builtin is a short formula. Anything longer stays a call.
constexpr uint64_t kMaxBuiltinInstructions = 1000;

bool only_moves(const Instr& instr) { return instr.op == Op::kMov || instr.op == Op::kVec || instr.is_phi(); }

bool is_float_or_bool(Type type) { return type.scalar() == kF32 || type.is_bool(); }

int nesting_of(const Instr* instr) {
  int nesting = 0;
  while ((instr = instr->parent()) != nullptr) ++nesting;
  return nesting;
}

// Step 2: keeps the regions that can be reached from an instruction that computes.
Narrowings without_bare_moves(const Function& function, const std::vector<Instr*>& all, Narrowings& chosen) {
  Narrowings kept(function);
  Worklist work(function);
  const auto keep = [&](Instr* instr) {
    if (!is_low(chosen[instr]) || is_low(kept[instr])) return;
    kept[instr] = chosen[instr];
    work.push(instr);
  };
  for (Instr* instr : all) {
    if (!only_moves(*instr)) keep(instr);
  }
  while (const Instr* instr = work.pop()) {
    for (size_t i = 0; i < instr->num_srcs(); ++i) {
      if (is_narrowed_source(*instr, i)) keep(instr->src(i).def);
    }
    for (const Use& use : instr->uses()) {
      if (is_narrowed_source(*use.user, use.index)) keep(use.user);
    }
  }
  return kept;
}

class Lowering {
 public:
  explicit Lowering(const PassContext& context)
      : integers_(context.enabled("integers")), derivatives_(context.enabled("derivatives")) {}

  bool lower(Function& function) {
    const std::vector<Instr*> all = function.instructions();
    const PrecisionAnalysis precision(function, integers_);
    Narrowings chosen(function);
    for (size_t i = all.size(); i-- > 0;) chosen[all[i]] = choose(*all[i], precision, chosen);
    Narrowings kept = without_bare_moves(function, all, chosen);
    return apply(function, all, kept);
  }

 private:
  bool is_lowered_type(Type type) const { return is_float_or_bool(type) || (integers_ && type.scalar() == kI32); }

  // An instruction that flushes would also flush the denormals of f16, which are ordinary numbers in f32.
  bool can_narrow(const Instr& instr) {
    if (instr.has(kFlush) || !is_lowered_type(instr.type)) return false;
    if (!std::ranges::all_of(instr.srcs(), [&](const Operand& source) { return is_lowered_type(source.type()); })) {
      return false;
    }
    if (instr.op == Op::kCall) return can_copy(*instr.callee, nesting_of(&instr));
    if (instr.is(OpClass::kDerivative)) return derivatives_;
    // A conversion to int ends a region, and -32768 / -1 is undefined in 16 bits.
    return has_narrow_form(instr) && (!instr.info().has(kPartial) || instr.info().has(kUnsignedOp));
  }

  bool can_copy(const Function& callee, int nesting) {
    if (!callee.is_builtin || !callee.has_body() || callee.return_type.scalar() != kF32) return false;
    const Expansions::Size size = expansions_.of(callee);
    return size.instructions <= kMaxBuiltinInstructions && nesting + size.nesting + 1 < kMaxNesting &&
           std::ranges::all_of(callee.params(), is_float_or_bool, &Instr::type);
  }

  // Step 1. Users come first, since an undecided instruction follows them.
  PrecisionClass choose(const Instr& instr, const PrecisionAnalysis& precision, Narrowings& chosen) {
    if (instr.op == Op::kLoad || instr.op == Op::kStore) return narrowed_storage(instr);
    const PrecisionClass low = precision.narrowing_of(&instr);
    if (!is_low(low) || !can_narrow(instr)) return PrecisionClass::kUndecided;
    const PrecisionClass reads_as = signedness_of(instr.op);
    const bool inferred = instr.precision == Precision::kNone && is_low(precision.class_of(&instr));
    if (!inferred && is_low(reads_as) && reads_as != low) return PrecisionClass::kUndecided;
    const auto is_chosen = [&](const Use& use) { return use.user->is_phi() || is_low(chosen[use.user]); };
    if (is_low(precision.class_of(&instr)) || std::ranges::all_of(instr.uses(), is_chosen)) return low;
    return PrecisionClass::kUndecided;
  }

  // Steps 3 and 4.
  bool apply(Function& function, const std::vector<Instr*>& all, Narrowings& chosen) {
    if (!narrow(function, all, chosen)) return false;
    for (Instr* instr : all) {
      if (instr->op != Op::kCall || !is_low(chosen[instr])) continue;
      instr->callee = &lowered_copy(*instr->callee);
      inline_call(instr);
    }
    return true;
  }

  // It takes and returns 16 bits, and has no calls to builtins left.
  Function& lowered_copy(const Function& builtin) {
    if (const auto found = copies_.find(&builtin); found != copies_.end()) return *found->second;
    auto copy = std::make_unique<Function>();
    copy_function(builtin, *copy);
    std::vector<Instr*> all(copy->params().begin(), copy->params().end());
    collect_instructions(copy->body(), all);
    Narrowings chosen(*copy);
    for (Instr* instr : all) {
      chosen[instr] = choose_in_builtin(*instr);
      if (is_relaxed(instr->precision)) instr->precision = Precision::kNone;
    }
    apply(*copy, all, chosen);
    return *(copies_[&builtin] = std::move(copy));
  }

  PrecisionClass choose_in_builtin(const Instr& instr) {
    if (instr.op == Op::kLoad || instr.op == Op::kStore) return narrowed_storage(instr);
    const bool on_border = instr.op == Op::kReturn || (instr.op == Op::kParam && instr.type.is_float());
    const bool floats =
        is_float_or_bool(instr.type) && std::ranges::all_of(instr.srcs(), is_float_or_bool, &Operand::type);
    const bool narrows = on_border || (floats && instr.precision != Precision::kHigh && can_narrow(instr));
    return narrows ? PrecisionClass::kLowSigned : PrecisionClass::kUndecided;
  }

  bool integers_;
  bool derivatives_;
  Expansions expansions_;
  std::unordered_map<const Function*, std::unique_ptr<Function>> copies_;
};

bool run(Shader& shader, const PassContext& context) {
  if (!declares_relaxed_precision(shader)) return false;
  const bool retyped = context.enabled("locals") && narrow_locals(shader, context.enabled("integers"));
  Lowering lowering(context);
  return for_each_function(shader, [&](Function& function) { return lowering.lower(function); }) || retyped;
}

}  // namespace

Pass lower_precision_pass() {
  return {.name = "lower_precision",
          .summary = "Evaluate mediump and lowp arithmetic in 16 bits",
          .contract = {.precision = true},
          .options = {{.name = "integers", .summary = "Also lower integer arithmetic"},
                      {.name = "derivatives", .summary = "Also lower derivatives"},
                      {.name = "locals", .summary = "Store mediump locals in 16 bits"}},
          .run = run,
          .rounds_to_nearest = true};
}

}  // namespace lockstep::passes
