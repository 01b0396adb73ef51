// Evaluates the ALU formulas of the opcode table, with modifiers, flushing and clamps.
#include <cmath>
#include <utility>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"

namespace lockstep {
namespace formula {
namespace {

Word is_finite(Word a) { return flt(fabs(a), real(a, kInfinity)); }

// A zero keeps its sign, and NaN gives an undefined value.
Word fsign(Word a) {
  const Word zero = real(a, 0);
  return defined_if(feq(a, a), ite(flt(zero, a), real(a, 1), ite(flt(a, zero), real(a, -1), a)));
}

Word remainder(Prim rounding, Word a, Word b) { return fadd(a, fneg(fmul(b, apply(rounding, fdiv(a, b))))); }

Word quantize(Word a) { return fconvert(flush(fconvert(a, 16)), 32); }

// Whichever way the conversion rounds, a result that has grown is one step too far from zero.
Word toward_zero(Word a, int width) {
  const Strictly strictly(*a.domain);
  const Word near = fconvert(a, width);
  return near - zext(flt(fabs(a), fabs(fconvert(near, a.width))), width);
}

Word divides(Word a, Word b) { return ~eq(b, 0) & ~(eq(a, sign_bit(a.width)) & eq(b, ~uint64_t{0})); }

Word signed_modulo(Word a, Word b) {
  const Word rest = apply(Prim::kSRem, a, b);
  return ite(~eq(rest, 0) & slt(rest ^ b, 0), rest + b, rest);
}

// Hardware masks the count, so that is the natural value of a shift past the width.
Word shift(Prim prim, Word a, Word count) {
  return defined_if(ult(count, a.width), apply(prim, a, zext(count, a.width) & (a.width - 1)));
}

Word find_msb(Word a) {
  const Word zeros = zext(apply(Prim::kLeadingZeros, a), 32);
  return like(zeros, a.width - 1) - zeros;
}

Word field_fits(Word a, Word offset, Word count) {
  return ult(offset, a.width + 1) & ult(count, a.width + 1) & ult(offset + count, a.width + 1);
}

Word extract_field(Prim right_shift, Word a, Word offset, Word count) {
  const Word spare = zext(like(count, a.width) - count, a.width);
  const Word field = apply(right_shift, apply(Prim::kShl, a, spare - zext(offset, a.width)), spare);
  return defined_if(field_fits(a, offset, count), ite(eq(count, 0), like(a, 0), field));
}

Word insert_field(Word a, Word insert, Word offset, Word count) {
  const Word place = zext(offset, a.width);
  const Word mask = apply(Prim::kShl, ~apply(Prim::kShl, ~like(a, 0), zext(count, a.width)), place);
  return defined_if(field_fits(a, offset, count), (a & ~mask) | (apply(Prim::kShl, insert, place) & mask));
}

Word to_integer(Prim prim, Word a, int width) {
  const Word x = a.width == 16 ? fconvert(a, 32) : a;  // An f16 could not hold the limits.
  const bool is_signed = prim == Prim::kFToSigned;
  const double limit = std::ldexp(1.0, is_signed ? width - 1 : width);
  const Word whole = apply(Prim::kFTrunc, x);
  return defined_if(fle(real(x, is_signed ? -limit : 0), whole) & flt(whole, real(x, limit)), convert(prim, x, width));
}

Word meaning(Op op, int n, Word a, Word b, Word c, Word d) {
  switch (op) {
#define ALU(id, name, signature, properties, formula) \
  case Op::k##id:                                     \
    return formula;
#define OP(...)
#include "ir/opcodes.def"
    default:
      std::unreachable();
  }
}

}  // namespace
}  // namespace formula

namespace {

bool is_float_letter(char letter) { return std::string_view("fFhsd").contains(letter); }

Word evaluate_scalar(Op op, int width, std::array<Word, 4> sources, bool flush) {
  const OpInfo& entry = info(op);
  flush = flush && entry.has(kArithmetic);
  for (size_t i = 0; flush && i < entry.source_letters().size(); ++i) {
    if (is_float_letter(entry.source_letters()[i])) sources[i] = formula::flush(sources[i]);
  }
  const Word result = formula::meaning(op, width, sources[0], sources[1], sources[2], sources[3]);
  return flush && is_float_letter(entry.result_letter()) ? formula::flush(result) : result;
}

}  // namespace

Words read_operand(const Operand& operand, const Words& definition) {
  Words result;
  for (int c = 0; c < operand.components; ++c) {
    result[c] = definition[operand.swizzle[c]];
    if (!operand.has_modifier()) continue;
    const formula::Strictly strictly(*result[c].domain);
    if (operand.abs) result[c] = formula::fabs(result[c]);
    if (operand.neg) result[c] = formula::fneg(result[c]);
    if (operand.invert) result[c] = formula::apply(Prim::kNot, result[c]);
  }
  return result;
}

Permissions permissions_of(const InstrData& instr) {
  Permissions permissions = instr.fast_math;
  if (!instr.has(kExact)) permissions |= kMayRewrite;
  if (!instr.has(kPreserve)) permissions |= kMayIgnoreSpecials;
  if (instr.has(kOpenNan)) permissions |= kMayPickEither;
  return permissions;
}

Word apply_clamp(Clamp clamp, Word value) {
  using namespace formula;
  if (clamp == Clamp::kNone) return value;
  const Strictly strictly(*value.domain);
  if (clamp == Clamp::kSat) return fsat(value);
  if (clamp == Clamp::kPositive) return fmax(value, real(value, 0));
  return fmin(fmax(value, real(value, -1)), real(value, 1));
}

Words evaluate_alu(const InstrData& instr, std::span<const Words> sources) {
  Words result;
  for (int c = 0; c < instr.type.components; ++c) {
    if (instr.op == Op::kVec) {
      result[c] = sources[c][0];
    } else {
      std::array<Word, 4> scalars;
      for (size_t i = 0; i < sources.size(); ++i) scalars[i] = sources[i][c];
      result[c] = evaluate_scalar(instr.op, instr.type.bits, scalars, instr.has(kFlush));
    }
    result[c] = apply_clamp(instr.clamp, result[c]);
  }
  return result;
}

Word can_divide(Op op, Word a, Word b) {
  return info(op).has(kSignedOp) ? formula::divides(a, b) : formula::apply(Prim::kNot, formula::eq(b, 0));
}

Word combine(Op reduction, Word a, Word b, bool flush) {
  return reduction == Op::kMov ? b : evaluate_scalar(reduction, a.width, {a, b}, flush);
}

uint64_t identity(Op reduction, int width) {
  switch (reduction) {
    case Op::kImul:
      return 1;
    case Op::kFmul:
      return from_double(1, width);
    case Op::kIand:
    case Op::kUmin:
      return low_bits(width);
    case Op::kImin:
      return sign_bit(width) - 1;
    case Op::kImax:
      return sign_bit(width);
    case Op::kFmin:
      return from_double(formula::kInfinity, width);
    case Op::kFmax:
      return from_double(-formula::kInfinity, width);
    default:
      return 0;
  }
}

}  // namespace lockstep
