// Inlines every call to a function that has a body, and removes those functions.
//
// It works down from the entry point, so that each instruction of the result is copied once; inlining callees first
// would copy it once for each level. A builtin that is only declared stays a call.
#include <algorithm>
#include <vector>

#include "ir/analysis/precision.h"
#include "passes/inliner.h"
#include "passes/pass.h"
#include "passes/precision_guard.h"
#include "support/strings.h"

namespace lockstep::passes {
namespace {

bool is_inlinable(const Instr* instr) { return instr->op == Op::kCall && instr->callee->has_body(); }

// A copy has other sources than its original, so it must say for itself that it is mediump.
void declare_inferred_precision(const Function& function) {
  const PrecisionAnalysis precision(function);
  for (Instr* instr : function.instructions()) {
    const bool inferred = instr->precision == Precision::kNone && (has_narrow_form(*instr) || instr->op == Op::kCall);
    if (inferred && is_low(precision.class_of(instr))) declare_low(*instr, precision.class_of(instr));
  }
}

// What inlining a call writes is visited next.
void inline_calls(const Region& region) {
  for (Instr* at = region.first(); at != nullptr;) {
    if (is_inlinable(at)) {
      const Instr* previous = at->prev();
      inline_call(at);
      at = previous != nullptr ? previous->next() : region.first();
      continue;
    }
    for (const Region* inner : at->regions()) inline_calls(*inner);
    at = at->next();
  }
}

bool run(Shader& shader, const PassContext& context) {
  if (std::ranges::none_of(shader.entry().instructions(), is_inlinable)) return false;
  const Expansions::Size size = Expansions().of(shader.entry());
  if (size.instructions > kMaxInstructions || size.nesting >= kMaxNesting) {
    context.note(cat("calls stay: inlined, the shader would exceed ", kMaxInstructions, " instructions or ",
                     kMaxNesting, " levels"));
    return false;
  }
  const bool relaxed = declares_relaxed_precision(shader);
  std::vector<const Function*> inlined;
  for (const auto& function : shader.functions().subspan(1)) {
    if (relaxed) declare_inferred_precision(*function);
    if (function->has_body()) inlined.push_back(function.get());
  }
  inline_calls(shader.entry().body());
  for (const Function* function : inlined) shader.remove_function(function);
  return true;
}

}  // namespace

Pass inline_pass() { return {.name = "inline", .summary = "Inline every call to a function with a body", .run = run}; }

}  // namespace lockstep::passes
