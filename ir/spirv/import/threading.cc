#include "ir/spirv/import/threading.h"

#include <optional>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/transform/demote.h"
#include "ir/transform/promote.h"

namespace lockstep::spirv {
namespace {

struct Thread {
  Instr* jump;
  const Region* arm;  // Of the test that follows the jump's target.
};

// The `if` that directly follows a loop, a switch or a block.
Instr* test_after(const Instr& construct) {
  if (!construct.is(OpClass::kConstruct) || construct.op == Op::kIf) return nullptr;
  Instr* next = construct.next();
  while (next->is_phi()) next = next->next();
  return next->op == Op::kIf ? next : nullptr;
}

// What a flag is on the way through `jump`.
std::optional<bool> known_value(const Operand& flag, const Instr& jump) {
  if (flag.def->is_const()) return flag.constant_bits()[0] != 0;
  const Instr& around = *jump.parent();
  if (around.op == Op::kIf && around.src(0) == flag) return jump.region() == around.regions()[0];
  return std::nullopt;
}

bool only_leaves(const Region& arm) {
  const Instr& first = *arm.first();
  return (first.op == Op::kBreak || first.op == Op::kContinue) && first.target() != arm.construct();
}

std::vector<Thread> find_threads(const Function& function) {
  std::vector<Thread> threads;
  for (const Instr* construct : function.instructions()) {
    const Instr* test = test_after(*construct);
    if (test == nullptr) continue;
    const Instr& flag = *test->src(0).def;
    if (!flag.is_phi() || flag.target() != construct || flag.is_header_phi()) continue;
    for (size_t i = 0; i < flag.num_srcs(); ++i) {
      const std::optional<bool> value = known_value(test->src(0).through(flag.src(i)), *flag.edge(i));
      if (!value) continue;
      const Region* arm = test->regions()[*value ? 0 : 1];
      if (only_leaves(*arm)) threads.push_back({flag.edge(i), arm});
    }
  }
  return threads;
}

// All that lies on the way by now is loads and stores of temporaries, which go along.
void take(const Thread& thread) {
  Builder b = Builder::before(thread.jump);
  std::unordered_map<const Instr*, Instr*> copies;
  const auto copy = [&](const Instr* from, const Instr* to) {
    for (; from != to; from = from->next()) {
      std::vector<Operand> sources(from->srcs().begin(), from->srcs().end());
      for (Operand& source : sources) {
        if (copies.contains(source.def)) source.def = copies[source.def];
      }
      copies[from] = b.emit(*from, sources);
    }
  };
  const Instr& onward = *thread.arm->last();
  copy(thread.jump->target()->next(), thread.arm->construct());
  copy(thread.arm->first(), &onward);
  onward.op == Op::kBreak ? b.break_to(onward.target()) : b.continue_to(onward.target());
  b.function().erase(thread.jump);
}

// Those whose flag is never set any more.
bool remove_idle_tests(Function& function) {
  bool removed = false;
  for (const Instr* construct : function.instructions()) {
    Instr* test = construct->region() != nullptr ? test_after(*construct) : nullptr;
    if (test == nullptr || !test->src(0).def->is_const() || !test->exit_phis().empty()) continue;
    const size_t taken = test->src(0).constant_bits()[0] != 0 ? 0 : 1;
    const Instr& first = *test->regions()[taken]->first();
    if (first.op != Op::kBreak || first.target() != test || !only_leaves(*test->regions()[1 - taken])) continue;
    function.erase(test);
    removed = true;
  }
  if (removed) remove_trivial_phis(function);
  return removed;
}

}  // namespace

void thread_jumps(Shader& shader) {
  constexpr int kMaxRounds = 16;  // Each gets a jump past one more construct.
  Function& function = shader.entry();
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Thread> threads = find_threads(function);
    if (!threads.empty()) {
      demote_phis(shader, function);
      demote_escaping_values(shader, function);
      for (const Thread& thread : threads) take(thread);
      promote_locals(shader, Promote::kTemporaries);
    }
    if (!remove_idle_tests(function) && threads.empty()) return;
  }
}

}  // namespace lockstep::spirv
