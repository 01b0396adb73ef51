#include "ir/nir/import/picks.h"

#include <optional>

#include "ir/builder.h"
#include "ir/semantics/evaluate.h"
#include "ir/semantics/primitive.h"

namespace lockstep::nir {
namespace {

// A web of picks is a tree of this many comparisons at most, whatever it shares.
constexpr int kDeepest = 4;

std::optional<Operand> split(Builder& b, const Instr& test, const Operands& sources, int depth) {
  for (const size_t side : {0, 1}) {
    const Instr& pick = *sources[side].def;
    if ((pick.op != Op::kFmin && pick.op != Op::kFmax) || !sources[side].is_plain() || depth == kDeepest) continue;
    const bool is_greater_side = (test.op == Op::kFlt) == (side == 1);
    const bool either_decides = is_greater_side == (pick.op == Op::kFmax);
    if (!permits(permissions_of(test), permissions_of(pick)) || pick.has(kFlush) != test.has(kFlush) ||
        (!either_decides && !permits(permissions_of(test), kMayIgnoreNan)))
      continue;
    Operands parts;
    for (const Operand& operand : pick.srcs()) {
      Operands own = sources;
      own[side] = operand;
      const std::optional<Operand> deeper = split(b, test, own, depth + 1);
      parts.push_back(deeper ? *deeper : b.emit(test, own));
    }
    return b.op(either_decides ? Op::kIor : Op::kIand, parts);
  }
  return std::nullopt;
}

}  // namespace

void split_compared_picks(Function& function) {
  for (Instr* test : function.instructions()) {
    if (test->op != Op::kFlt && test->op != Op::kFge) continue;
    Builder b = Builder::before(test);
    if (const std::optional<Operand> apart = split(b, *test, {test->src(0), test->src(1)}, 0))
      test->replace_uses(*apart);
  }
}

}  // namespace lockstep::nir
