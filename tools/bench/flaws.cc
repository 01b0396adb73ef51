#include "tools/bench/flaws.h"

#include <algorithm>
#include <array>

#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "support/strings.h"

namespace lockstep::bench {
namespace {

bool change_constant(Instr& instr, Random& random) {
  if (instr.num_srcs() == 0 || !(instr.is(OpClass::kAlu) || instr.op == Op::kVec || instr.is_phi())) return false;
  const size_t index = random.below(instr.num_srcs());
  const Operand source = instr.src(index);
  const Type type = source.type();
  if (!source.def->is_const() || type.is_bool()) return false;
  Bits bits = source.constant_bits();
  for (uint64_t& each : std::span(bits).first(type.components)) {
    const double x = to_double(each, type.is_float() ? type.bits : 64);
    each = type.is_float() ? from_double(x == 0 ? 0.25 : 1.25 * x, type.bits)
                           : (each + std::max<uint64_t>(each / 4, 1)) & low_bits(type.bits);
  }
  instr.set_src(index, instr.region()->function().constant(type, bits));
  return true;
}

bool change_opcode(Instr& instr, Random& /*random*/) {
  using enum Op;
  constexpr std::pair<Op, Op> kOthers[] = {
      {kFadd, kFsub},  {kFsub, kFadd}, {kFmul, kFadd}, {kFdiv, kFmul},    {kFmin, kFmax},
      {kFmax, kFmin},  {kIadd, kIsub}, {kIsub, kIadd}, {kImul, kIadd},    {kUdiv, kUmod},
      {kUmod, kUdiv},  {kIand, kIor},  {kIor, kIand},  {kIshl, kUshr},    {kUshr, kIshl},
      {kFsin, kFcos},  {kFcos, kFsin}, {kFabs, kFneg}, {kFfloor, kFceil}, {kFexp, kFexp2},
      {kFsqrt, kFrsq}, {kUmin, kUmax}, {kUmax, kUmin}, {kImin, kImax},    {kImax, kImin}};
  const auto* other = std::ranges::find(kOthers, instr.op, [](const auto& pair) { return pair.first; });
  if (other != std::end(kOthers)) instr.op = other->second;
  return other != std::end(kOthers);
}

bool swap_sources(Instr& instr, size_t first) {
  const Operand a = instr.src(first);
  const Operand b = instr.src(first + 1);
  instr.set_src(first, b);
  instr.set_src(first + 1, a);
  return a != b;
}

// To its opposite, or from < to <= and back.
bool change_comparison(Instr& instr, Random& random) {
  using enum Op;
  constexpr std::pair<Op, Op> kOpposites[] = {{kFlt, kFge}, {kIlt, kIge}, {kUlt, kUge}, {kFeq, kFneu}, {kIeq, kIne}};
  for (const auto& [a, b] : kOpposites) {
    if (instr.op != a && instr.op != b) continue;
    instr.op = instr.op == a ? b : a;
    return instr.info().has(kCommutative) || random.chance(50) || swap_sources(instr, 0);
  }
  return false;
}

bool change_operands(Instr& instr, Random& /*random*/) {
  if (instr.op == Op::kBcsel || instr.op == Op::kFfma) return swap_sources(instr, 1);
  return instr.is(OpClass::kAlu) && instr.num_srcs() == 2 && !instr.info().has(kCommutative) && swap_sources(instr, 0);
}

bool change_phi(Instr& instr, Random& random) {
  if (!instr.is_phi() || instr.num_srcs() < 2) return false;
  const size_t index = random.below(instr.num_srcs());
  const Operand other = instr.src(random.below(instr.num_srcs()));
  if (other == instr.src(index) || instr.src(index).def->op == Op::kUndef) return false;
  instr.set_src(index, other);
  return true;
}

bool drop_store(Instr& instr, Random& /*random*/) {
  if (instr.op != Op::kStore || instr.srcs().back().def->op == Op::kUndef) return false;
  instr.region()->function().erase(&instr);
  return true;
}

}  // namespace

std::optional<Flaw> add_flaw(const Shader& shader, Random& random) {
  using Change = std::pair<std::string_view, bool (*)(Instr&, Random&)>;
  constexpr auto kChanges = std::to_array<Change>({{"constant", change_constant},
                                                   {"opcode", change_opcode},
                                                   {"comparison", change_comparison},
                                                   {"operands", change_operands},
                                                   {"phi", change_phi},
                                                   {"store", drop_store}});
  constexpr int kKindsTried = 24;
  for (int round = 0; round < kKindsTried; ++round) {
    const auto& [kind, change] = random.pick(kChanges);
    Shader mutant = shader.clone();
    std::vector<Instr*> all = mutant.entry().instructions();
    const std::vector<Instr*> originals = shader.entry().instructions();
    for (size_t tries = 0; tries < 2 * all.size(); ++tries) {
      const size_t at = random.below(all.size());
      if (!change(*all[at], random)) continue;
      if (!find_violation(mutant))
        return Flaw{kind, std::move(mutant), std::string(trim(print_instruction(*originals[at])))};
      mutant = shader.clone();
      all = mutant.entry().instructions();
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::bench
