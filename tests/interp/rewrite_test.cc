// No permitted rewrite may be refuted. This rewrites generated shaders by identities of the reals, on purpose into
// forms that round much worse, and then by near misses of the same identities, which must be found.
#include <gtest/gtest.h>

#include <cstdlib>

#include "fuzz/generator/generate.h"
#include "ir/builder.h"
#include "ir/interp/compare/compare.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/text/text.h"
#include "support/random.h"

namespace lockstep {
namespace {

constexpr int kTrials = 22;

// `three` is 3 in an identity.
Instr* rewritten(Builder& b, const Instr& instr, double three, Random& random) {
  const auto again = [&] { return b.emit(instr, instr.srcs()); };
  const Operand x = instr.src(0);
  const Operand y = instr.src(1);
  const Type type = x.type();
  if (instr.op == Op::kFlt) return b.op(Op::kFlt, {b.fmul(x, b.real(type, 3)), b.fmul(y, b.real(type, three))});
  switch (random.below(3)) {
    case 0:
      return b.fdiv(b.fmul(again(), b.real(type, 3)), b.real(type, three));
    case 1:
      return b.fsub(b.fadd(again(), b.fmul(x, b.real(type, 3))), b.fmul(x, b.real(type, three)));
    default:
      break;
  }
  if (instr.op == Op::kFdiv) return b.fmul(x, b.op(Op::kFrcp, {y}));
  if (instr.op == Op::kFfma) return b.fadd(b.fmul(x, y), instr.src(2));
  if (instr.op == Op::kFmul) return b.op(Op::kFfma, {x, b.fsub(y, b.real(type, 3)), b.fmul(x, b.real(type, three))});
  return b.fsub(again(), b.real(type, 3 - three));
}

Shader rewrite(const Shader& shader, double three, uint64_t seed) {
  constexpr std::array kOps = {Op::kFadd, Op::kFsub, Op::kFmul, Op::kFdiv, Op::kFfma, Op::kFlt};
  Shader after = shader.clone();
  Random random(seed);
  for (Instr* instr : after.entry().instructions()) {
    if (!std::ranges::contains(kOps, instr->op) || instr->flags != 0 || instr->clamp != Clamp::kNone) continue;
    Builder b = Builder::before(instr);
    instr->replace_uses(rewritten(b, *instr, three, random));
  }
  return after;
}

int shader_count() {
  const char* count = std::getenv("GENERATED_SHADERS");
  return count != nullptr ? std::stoi(count) : 400;
}

TEST(Rewrite, IdentitiesAreExcusedAndNearMissesAreNot) {
  const CompareOptions options{{.algebraic = true}};
  int excused = 0;
  int caught = 0;
  for (int seed = 0; seed < shader_count(); ++seed) {
    const Shader before = fuzz::generate(seed);
    const Shader after = rewrite(before, 3, seed);
    const Search search = search_difference(before, after, options, seed, 0, kTrials);
    if (search.found) {
      const Counterexample found = explain(before, after, *search.found, options);
      FAIL() << "seed " << seed << ": " << found.summary << '\n'
             << print_inputs(found.inputs, before) << print_shader(after);
    }
    if (search.excused.empty()) continue;
    ++excused;
    caught += search_difference(before, rewrite(before, 3.25, seed), options, seed, 0, kTrials).found ? 1 : 0;
  }
  EXPECT_GT(excused, shader_count() / 10);
  EXPECT_GT(caught, excused / 2);
  std::printf("%d rewritten shaders differed and were excused; of their near misses, %d were refuted\n", excused,
              caught);
}

}  // namespace
}  // namespace lockstep
