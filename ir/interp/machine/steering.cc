#include "ir/interp/machine/steering.h"

#include <set>

#include "ir/variable.h"

namespace lockstep::interp {
namespace {

void collect(const Instr& construct, std::set<const Instr*>& inside) {
  for (const Region* region : construct.regions()) {
    for (const Instr& instr : *region) {
      inside.insert(&instr);
      collect(instr, inside);
    }
  }
}

bool may_change(const Instr& instr) {
  if (instr.op == Op::kCall || instr.op == Op::kIsHelper || instr.is(OpClass::kPipeline)) return true;
  if (!instr.is(OpClass::kMemory)) return false;
  const Storage storage = instr.variable->storage;
  return storage != Storage::kPush && storage != Storage::kSpec &&
         (storage != Storage::kUniform || instr.variable->aliased);
}

}  // namespace

// A callee may branch on its arguments, so a call counts as a branch.
Steering steering_of(const Instr& loop) {
  std::set<const Instr*> inside;
  collect(loop, inside);
  std::vector<const Instr*> pending;
  for (const Instr* instr : inside) {
    if (instr->is(OpClass::kConstruct) || instr->op == Op::kCall || instr->is(OpClass::kPipeline))
      pending.push_back(instr);
  }
  Steering steering;
  std::set<const Instr*> slice;
  while (!pending.empty()) {
    const Instr* instr = pending.back();
    pending.pop_back();
    if (!inside.contains(instr) || !slice.insert(instr).second) continue;
    steering.reads_memory |= may_change(*instr);
    for (const Operand& source : instr->srcs()) pending.push_back(source.def);
  }
  // Any value may get into memory, and from there to a branch.
  for (const Instr* phi = loop.regions()[0]->first(); phi != nullptr && phi->is_phi(); phi = phi->next()) {
    if (steering.reads_memory || slice.contains(phi)) steering.phis.push_back(phi);
  }
  return steering;
}

}  // namespace lockstep::interp
