#include "ir/transform/expand.h"

#include <algorithm>
#include <cassert>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"

namespace lockstep {
namespace {

// The opcode that is this primitive wherever it is defined. Most float ones have the primitive's name.
Op opcode_of(Prim prim) {
  constexpr std::pair<Prim, Op> kRenamed[] = {{Prim::kEq, Op::kIeq},
                                              {Prim::kULt, Op::kUlt},
                                              {Prim::kSLt, Op::kIlt},
                                              {Prim::kNot, Op::kInot},
                                              {Prim::kAnd, Op::kIand},
                                              {Prim::kOr, Op::kIor},
                                              {Prim::kXor, Op::kIxor},
                                              {Prim::kAdd, Op::kIadd},
                                              {Prim::kSub, Op::kIsub},
                                              {Prim::kMul, Op::kImul},
                                              {Prim::kUDiv, Op::kUdiv},
                                              {Prim::kURem, Op::kUmod},
                                              {Prim::kSDiv, Op::kIdiv},
                                              {Prim::kSRem, Op::kIrem},
                                              {Prim::kUMulHigh, Op::kUmulHigh},
                                              {Prim::kSMulHigh, Op::kImulHigh},
                                              {Prim::kShl, Op::kIshl},
                                              {Prim::kLShr, Op::kUshr},
                                              {Prim::kAShr, Op::kIshr},
                                              {Prim::kZExt, Op::kU2u},
                                              {Prim::kSExt, Op::kI2i},
                                              {Prim::kTrunc, Op::kU2u},
                                              {Prim::kReverse, Op::kBitfieldReverse},
                                              {Prim::kFFromSigned, Op::kI2f},
                                              {Prim::kFFromUnsigned, Op::kU2f},
                                              {Prim::kFToSigned, Op::kF2i},
                                              {Prim::kFToUnsigned, Op::kF2u},
                                              {Prim::kFLdexp, Op::kLdexp},
                                              {Prim::kFSignificand, Op::kFrexpSig},
                                              {Prim::kFExponent, Op::kFrexpExp}};
  const auto* found = std::ranges::find(kRenamed, prim, &std::pair<Prim, Op>::first);
  return found != std::end(kRenamed) ? found->second : find_op(name_of(prim)).value();
}

// A word is a scalar value of the function, and is cast to whatever type its user reads.
class BuilderDomain final : public Domain {
 public:
  explicit BuilderDomain(Builder& builder) : b_(builder) {}

  Word word(Operand value) {
    values_.push_back(value);
    return {this, static_cast<uint32_t>(values_.size() - 1), value.type().bits};
  }

  Operand read(Word word, bool as_float) {
    const Operand value = values_[word.id];
    const Type type = type_of(word.width, as_float);
    if (value.type() == type) return value;
    return value.def->is_const() ? b_.integer(type, value.constant_bits()[0]) : b_.op(Op::kBitcast, {value}, type);
  }

  Word constant(int width, uint64_t bits) override { return word(b_.integer(type_of(width, false), bits)); }
  Word defined_if(Word /*condition*/, Word natural) override { return natural; }

  Word apply(Prim prim, int width, Word a, Word b, Word c) override {
    using namespace formula;
    switch (prim) {
      case Prim::kIte: {
        const bool as_float = values_[b.id].type().is_float() || values_[c.id].type().is_float();
        return word(b_.op(Op::kBcsel, {read(a, false), read(b, as_float), read(c, as_float)}));
      }
      case Prim::kUDiv:
      case Prim::kURem:
      case Prim::kSDiv:
      case Prim::kSRem:
        return divide(prim, a, b);
      case Prim::kShl:
      case Prim::kLShr:
      case Prim::kAShr:
        return shift(prim, a, b);
      case Prim::kHighHalf:
        return zext(shift(Prim::kLShr, a, like(a, width)), width);
      case Prim::kConcat: {
        const Word high = shift(Prim::kShl, zext(a, width), constant(width, a.width));
        return high | zext(b, width);
      }
      case Prim::kPopCount:
        return zext(word(b_.bit_count(read(a, false))), width);
      case Prim::kLeadingZeros:
        return zext(constant(32, width - 1) - word(b_.op(Op::kUfindMsb, {read(a, false)})), width);
      case Prim::kFFlush: {
        const Word is_small = eq(a & from_double(kInfinity, width), 0);
        return ite(is_small, a & sign_bit(width), a);
      }
      case Prim::kFLe:
        return word(b_.op(Op::kFge, {read(b, true), read(a, true)}));
      case Prim::kFConvert:
        return word(b_.op(width == 16 ? Op::kF2f16 : (width == 32 ? Op::kF2f32 : Op::kF2f64), {read(a, true)}));
      default:
        return single(prim, width, {a, b, c});
    }
  }

 private:
  static Type type_of(int width, bool is_float) {
    return width == 1 ? kBool : (is_float ? kF32 : kI32).with_bits(width);
  }

  Word single(Prim prim, int width, const std::array<Word, 3>& words) {
    Operands sources;
    for (int i = 0; i < arity(prim); ++i)
      sources.push_back(read(words[i], takes_float(prim) && (prim != Prim::kFLdexp || i == 0)));
    const Op op = prim == Prim::kZExt && words[0].width == 1 ? Op::kB2i : opcode_of(prim);
    return word(b_.op(op, sources, type_of(width, gives_float(prim))));
  }

  // A primitive has a value for every divisor, and the instruction has not.
  Word divide(Prim prim, Word a, Word b) {
    using namespace formula;
    const Word by_zero = eq(b, 0);
    Word unsafe = by_zero;
    Word of_zero = prim == Prim::kUDiv ? ~like(a, 0) : a;
    if (prim == Prim::kSDiv) of_zero = ite(slt(a, 0), like(a, 1), like(a, ~uint64_t{0}));
    if (prim == Prim::kSDiv || prim == Prim::kSRem) {
      const Word is_least = eq(a, sign_bit(a.width));
      unsafe = by_zero | (is_least & eq(b, ~uint64_t{0}));
    }
    return ite(by_zero, of_zero, single(prim, a.width, {a, ite(unsafe, like(b, 1), b)}));
  }

  // Likewise for a count beyond the width.
  Word shift(Prim prim, Word a, Word count) {
    using namespace formula;
    const Word fits = ult(count, a.width);
    const Word shifted = single(prim, a.width, {a, zext(ite(fits, count, like(count, a.width - 1)), 32)});
    return prim == Prim::kAShr ? shifted : ite(fits, shifted, like(a, 0));
  }

  Builder& b_;
  std::vector<Operand> values_;
};

}  // namespace

Operand expand_formula(Builder& builder, const Instr& instr) {
  assert(instr.is(OpClass::kAlu) && instr.clamp == Clamp::kNone);
  BuilderDomain domain(builder);
  std::vector<Words> sources(instr.num_srcs());
  for (size_t i = 0; i < sources.size(); ++i) {
    // Not every opcode takes every modifier.
    Operand source = instr.src(i);
    const bool inverted = std::exchange(source.invert, false);
    if (inverted || source.has_modifier()) source = inverted ? builder.inot(source) : builder.mov(source);
    for (int c = 0; c < instr.type.components; ++c) sources[i][c] = domain.word(source.component(c));
  }
  // The new instructions do the flushing, by the builder's flags.
  InstrData plain = instr;
  plain.flags &= ~kFlush;
  const Words words = evaluate_alu(plain, sources);
  Operands results;
  for (int c = 0; c < instr.type.components; ++c) results.push_back(domain.read(words[c], instr.type.is_float()));
  return results.size() == 1 ? results[0] : Operand(builder.vec(results));
}

}  // namespace lockstep
