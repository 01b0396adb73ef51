#include "fuzz/oracles/nesting.h"

#include <algorithm>

#include "ir/builder.h"

namespace lockstep::fuzz {
namespace {

int depth_of(const Region& region) {
  int deepest = 0;
  for (const Instr& instr : region) {
    for (const Region* inner : instr.regions()) deepest = std::max(deepest, 1 + depth_of(*inner));
  }
  return deepest;
}

ptrdiff_t count_calls(const Function& function) {
  return std::ranges::count_if(function.instructions(),
                               [](const Instr* instr) { return instr->op == Op::kCall && instr->callee->has_body(); });
}

// The body still ends as it did, so nothing leaves the block by its end.
void wrap_in_block(Region& body) {
  Instr* block = Builder(body).make_block();
  while (body.first() != block) block->regions()[0]->insert(nullptr, body.first());
  Builder(body).emit({.op = Op::kReturn});
}

}  // namespace

std::optional<Shader> bury_to_limit(const Shader& before, const Shader& after) {
  if (before.functions().size() == 1 || count_calls(after.entry()) >= count_calls(before.entry())) return std::nullopt;
  const int depth = depth_of(after.entry().body());
  if (depth <= depth_of(before.entry().body())) return std::nullopt;
  Shader buried = before.clone();
  for (int level = depth; level <= kMaxNesting; ++level) wrap_in_block(buried.entry().body());
  return buried;
}

}  // namespace lockstep::fuzz
