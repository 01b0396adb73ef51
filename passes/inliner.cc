#include "passes/inliner.h"

#include <algorithm>
#include <vector>

#include "ir/builder.h"
#include "ir/copier.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

constexpr uint64_t kHuge = uint64_t{1} << 40;

// The returns become breaks out of `block`, where the lanes reconverge as they did after the call.
void return_by_breaks(Instr* call, Instr* block, const std::vector<Instr*>& returns) {
  Instr* result = call->type.is_void() || returns.empty() ? nullptr : Builder::before(call).exit_phi(block, call->type);
  for (Instr* instr : returns) {
    Instr* jump = Builder::before(instr).break_to(block);
    if (result != nullptr) result->add_incoming(jump, instr->src(0));
    block->region()->function().erase(instr);
  }
  if (result != nullptr) call->replace_uses(result);
}

// A body that returns only at its end needs no block around it.
void unwrap(Instr* call, Instr* block) {
  const Region& body = *block->regions()[0];
  if (!call->type.is_void()) call->replace_uses(body.last()->src(0));
  while (body.first() != body.last()) call->region()->insert(call, body.first());
  call->region()->function().erase(block);
}

}  // namespace

void inline_call(Instr* call) {
  Function& caller = call->region()->function();
  const Function& callee = *call->callee;
  Instr* block = Builder::before(call).make_block();
  Region& body = *block->regions()[0];
  Copier copier(callee, caller);
  for (size_t i = 0; i < call->num_srcs(); ++i) copier.map(callee.params()[i], call->src(i));
  copier.copy(callee.body(), body);

  std::vector<Instr*> returns;
  collect_instructions(body, returns);
  std::erase_if(returns, [](const Instr* instr) { return instr->op != Op::kReturn; });
  if (returns.size() == 1 && returns[0] == body.last()) {
    unwrap(call, block);
  } else {
    return_by_breaks(call, block, returns);
  }
  caller.erase(call);
}

Expansions::Size Expansions::of(const Function& function) {
  if (const auto found = known_.find(&function); found != known_.end()) return found->second;
  Size total;
  InstrMap<int> nesting(function);
  for (const Instr* instr : function.instructions()) {
    const int depth = nesting[instr] = instr->parent() != nullptr ? nesting[instr->parent()] + 1 : 0;
    const Size inner = instr->op == Op::kCall ? of(*instr->callee) : Size{.nesting = -1};
    total.instructions = std::min(total.instructions + 1 + inner.instructions, kHuge);
    total.nesting = std::max(total.nesting, depth + 1 + inner.nesting);
  }
  return known_[&function] = total;
}

}  // namespace lockstep::passes
