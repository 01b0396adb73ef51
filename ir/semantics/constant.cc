// Constant folding: the opcodes' meaning over plain bit patterns.
#include <cmath>
#include <vector>

#include "ir/semantics/evaluate.h"

namespace lockstep {
namespace {

class ConstantDomain final : public Domain {
 public:
  Word constant(int width, uint64_t bits) override {
    values_.push_back(bits);
    return {this, static_cast<uint32_t>(values_.size() - 1), width};
  }

  Word apply(Prim prim, int width, Word a, Word b, Word c) override {
    if (is_approximate(prim)) single_valued_ = false;
    return constant(width, compute(prim, width, a.width, value(a), value(b), value(c)));
  }

  Word defined_if(Word condition, Word natural) override {
    if (value(condition) == 0) single_valued_ = false;
    return natural;
  }

  uint64_t value(Word word) const { return values_[word.id]; }
  bool single_valued() const { return single_valued_; }

 private:
  std::vector<uint64_t> values_{0};  // An empty word reads the first.
  bool single_valued_ = true;
};

}  // namespace

Word evaluate_size(Domain& domain, std::span<const SizeStep> steps,
                   const std::function<Word(const Variable&)>& constant) {
  std::vector<Words> stack;
  for (const SizeStep& step : steps) {
    Words value;
    if (step.arity() != 0) {
      value = evaluate_alu({.op = step.op, .type = step.type}, std::span(stack).last(step.arity()));
    } else {
      value[0] = step.op == Op::kLoad ? constant(*step.constant) : domain.constant(step.type.bits, step.number);
    }
    stack.resize(stack.size() - step.arity());
    stack.push_back(value);
  }
  return stack[0][0];
}

std::optional<uint64_t> default_size(std::span<const SizeStep> steps) {
  ConstantDomain domain;
  const Word size = evaluate_size(domain, steps, [&](const Variable& constant) {
    return domain.constant(constant.type.value.bits, constant.default_value);
  });
  return domain.single_valued() ? std::optional(domain.value(size)) : std::nullopt;
}

std::optional<Bits> fold_constants(const Instr& instr) {
  if (!instr.is(OpClass::kAlu) && instr.op != Op::kVec) return std::nullopt;
  for (const Operand& source : instr.srcs()) {
    if (!source.def->is_const()) return std::nullopt;
  }
  ConstantDomain domain;
  std::array<Words, kMaxComponents> sources;
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    const Type type = instr.src(i).type();
    const Bits bits = instr.src(i).constant_bits();
    for (int c = 0; c < type.components; ++c) {
      if (instr.has(kOpenNan) && type.is_float() && std::isnan(to_double(bits[c], type.bits))) return std::nullopt;
      sources[i][c] = domain.constant(type.bits, bits[c]);
    }
  }
  const Words words = evaluate_alu(instr, std::span(sources).first(instr.num_srcs()));
  if (!domain.single_valued()) return std::nullopt;
  Bits result{};
  for (int c = 0; c < instr.type.components; ++c) result[c] = domain.value(words[c]);
  return result;
}

}  // namespace lockstep
