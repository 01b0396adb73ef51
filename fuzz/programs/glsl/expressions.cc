// Operators and built-in functions, from a table of patterns, on operands for which they are defined.
#include <algorithm>
#include <array>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

constexpr uint32_t kMaxCallCost = 400;

// Which results a pattern can have. It needs a bit from each of the three groups.
enum Suits : uint16_t {
  kSigned = 1 << 0,
  kUnsigned = 1 << 1,
  kReal = 1 << 2,
  kLogical = 1 << 3,
  kShort = 1 << 4,
  kWord = 1 << 5,
  kLong = 1 << 6,
  kScalar = 1 << 7,
  kVector = 1 << 8,

  kWhole = kSigned | kUnsigned,
  kNumber = kWhole | kReal,
  kAnyWidth = kShort | kWord | kLong,
  kAnyCount = kScalar | kVector,
  kAny = kAnyWidth | kAnyCount,
  kWords = kWord | kAnyCount,
};

// After a $:  x an expression of the result's type, y the last such again, c a constant, 0 and 1 those numbers;
//   s a shift's amount, d a divisor, n a number that is not negative, p a positive one, f a field's offset and width,
//   r the two ends of a range; b a condition, m a Boolean for each component, o a value of another type, converted;
//   v a float vector and w another like it; l a lane, k a cluster's size; T the type's name;
//   F, U, 2 and 4: an expression of float, of uint, of vec2 and of vec4.
struct Pattern {
  uint16_t suits;
  std::string_view text;
};

constexpr auto kOperators = std::to_array<Pattern>({
    {kNumber | kAny, "($x + $x)"},
    {kNumber | kAny, "($x + $x)"},
    {kNumber | kAny, "($x + $c)"},
    {kNumber | kAny, "($x - $x)"},
    {kNumber | kAny, "($c - $x)"},
    {kNumber | kAny, "($x * $x)"},
    {kNumber | kAny, "($x * $c)"},
    {kNumber | kAny, "($x / $d)"},
    {kNumber | kAny, "($c / $d)"},
    {kNumber | kAny, "(-$x)"},
    {kNumber | kAny, "(($x + $x) - $y)"},
    {kNumber | kAny, "(($c * $x) + ($y * $x))"},
    {kWhole | kAny, "($n % $p)"},
    {kWhole | kAny, "($x & $x)"},
    {kWhole | kAny, "($x | $x)"},
    {kWhole | kAny, "($x ^ $x)"},
    {kWhole | kAny, "(~$x)"},
    {kWhole | kAny, "($x << $s)"},
    {kWhole | kAny, "($x >> $s)"},
    {kNumber | kLogical | kAny, "($b ? $x : $x)"},
    {kNumber | kAny, "$o"},
    {kLogical | kAnyWidth | kScalar, "($x && $x)"},
    {kLogical | kAnyWidth | kScalar, "($x || $x)"},
    {kLogical | kAnyWidth | kScalar, "($x != $x)"},
    {kLogical | kAnyWidth | kScalar, "(!$x)"},
    {kLogical | kAnyWidth | kVector, "not($x)"},
});

constexpr auto kBuiltins = std::to_array<Pattern>({
    {kNumber | kAny, "min($x, $x)"},
    {kNumber | kAny, "max($x, $x)"},
    {kNumber | kAny, "clamp($x, $r)"},
    {kNumber | kLogical | kAny, "mix($x, $x, $m)"},
    {kNumber | kAny, "$o"},
    {kSigned | kReal | kAny, "abs($x)"},
    {kSigned | kReal | kAny, "sign($x)"},
    {kWhole | kWords, "$T(bitCount($x))"},
    {kWhole | kWords, "$T(findLSB($x))"},
    {kWhole | kWords, "$T(findMSB($x))"},
    {kWhole | kWords, "bitfieldReverse($x)"},
    {kWhole | kWords, "bitfieldExtract($x, $f)"},
    {kWhole | kWords, "bitfieldInsert($x, $x, $f)"},
    {kUnsigned | kWord | kScalar, "floatBitsToUint($F)"},
    {kUnsigned | kWord | kScalar, "packHalf2x16($2)"},
    {kUnsigned | kWord | kScalar, "packSnorm2x16($2)"},
    {kUnsigned | kWord | kScalar, "packUnorm4x8($4)"},
    {kReal | kWord | kScalar, "unpackHalf2x16($U).y"},
    {kReal | kWord | kScalar, "unpackUnorm2x16($U).x"},
    {kReal | kWord | kScalar, "unpackSnorm4x8($U).z"},
    {kReal | kAny, "fma($x, $x, $x)"},
    {kReal | kAny, "floor($x)"},
    {kReal | kAny, "ceil($x)"},
    {kReal | kAny, "trunc($x)"},
    {kReal | kAny, "roundEven($x)"},
    {kReal | kAny, "fract($x)"},
    {kReal | kAny, "step($x, $x)"},
    {kReal | kAny, "mix($x, $x, $x)"},
    {kReal | kAny, "mod($x, $p)"},
    {kReal | kAny, "smoothstep($0, $p, $x)"},
    {kReal | kAny, "sqrt($n)"},
    {kReal | kAny, "inversesqrt($p)"},
    {kReal | kShort | kWords, "exp2(min($x, $1))"},
    {kReal | kShort | kWords, "log2($p)"},
    {kReal | kShort | kWords, "pow($p, fract($x))"},
    {kReal | kShort | kWords, "sin(fract($x))"},
    {kReal | kShort | kWords, "atan($x)"},
    {kReal | kAnyWidth | kScalar, "dot($v, $w)"},
    {kReal | kAnyWidth | kScalar, "length($v)"},
    {kReal | kAnyWidth | kVector, "reflect($x, $x)"},
    {kReal | kWord | kVector, "(outerProduct($x, $x) * $x)"},
    {kReal | kWord | kVector, "($x * transpose(outerProduct($x, $c)))"},
});

constexpr auto kSubgroupOperations = std::to_array<Pattern>({
    {kNumber | kAny, "subgroupAdd($x)"},
    {kNumber | kAny, "subgroupMin($x)"},
    {kNumber | kAny, "subgroupMax($x)"},
    {kWhole | kAny, "subgroupMul($x)"},
    {kWhole | kLogical | kAny, "subgroupAnd($x)"},
    {kWhole | kLogical | kAny, "subgroupXor($x)"},
    {kNumber | kAny, "subgroupInclusiveAdd($x)"},
    {kNumber | kAny, "subgroupInclusiveMax($x)"},
    {kNumber | kAny, "subgroupExclusiveAdd($x)"},
    {kWhole | kAny, "subgroupExclusiveMin($x)"},
    {kWhole | kAny, "subgroupExclusiveMul($x)"},
    {kWhole | kLogical | kAny, "subgroupExclusiveOr($x)"},
    {kNumber | kAny, "subgroupClusteredAdd($x, $k)"},
    {kWhole | kAny, "subgroupClusteredMin($x, $k)"},
    {kNumber | kLogical | kAny, "subgroupBroadcastFirst($x)"},
    {kNumber | kLogical | kAny, "subgroupBroadcast($x, $l)"},
    {kNumber | kLogical | kAny, "subgroupShuffle($x, ($U & 3u))"},
    {kNumber | kLogical | kAny, "subgroupShuffleXor($x, $l)"},
    {kNumber | kLogical | kAny, "subgroupQuadBroadcast($x, $l)"},
    {kNumber | kLogical | kAny, "subgroupQuadSwapDiagonal($x)"},
    {kWhole | kWord | kScalar, "$T(subgroupBallot($b).x)"},
    {kWhole | kWord | kScalar, "$T(subgroupBallotExclusiveBitCount(subgroupBallot($b)))"},
    {kWhole | kWord | kScalar, "$T(subgroupBallotFindMSB(subgroupBallot(true)))"},
    {kLogical | kAnyWidth | kScalar, "subgroupAll($x)"},
    {kLogical | kAnyWidth | kScalar, "subgroupAny($x)"},
    {kLogical | kAnyWidth | kScalar, "subgroupAllEqual($U)"},
    {kLogical | kAnyWidth | kScalar, "subgroupElect()"},
});

uint16_t traits_of(Value value) {
  const Type type = value.type;
  return (type.is_bool()      ? kLogical
          : type.is_float()   ? kReal
          : value.is_unsigned ? kUnsigned
                              : kSigned) |
         (type.bits < 32    ? kShort
          : type.bits == 32 ? kWord
                            : kLong) |
         (type.components == 1 ? kScalar : kVector);
}

class Filler {
 public:
  Filler(Writer& w, Value type, int depth) : w_(w), type_(type), depth_(depth) {}

  std::string fill(std::string_view pattern) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? hole(pattern[++i]) : std::string(1, pattern[i]);
    return text;
  }

 private:
  std::string inner(Value type) { return w_.expression(type, w_.chance(55) ? depth_ - 1 : 0); }

  std::string number(int64_t value) const {
    const std::string scalar = type_.type.is_float() ? float_literal(type_, static_cast<double>(value))
                                                     : integer_literal(type_.scalar(), value);
    return type_.type.components == 1 ? scalar : cat(spell(type_), '(', scalar, ')');
  }

  // Neither 0, nor -1, by which the least integer cannot be divided.
  std::string divisor(bool is_positive) {
    if (type_.type.is_float()) return w_.chance(60) ? number(1 + w_.random.below(8)) : fill("(abs($x) + $1)");
    if (w_.chance(35)) return cat("((", inner(type_), " & ", number(w_.one_of({7, 63})), ") + ", number(1), ')');
    const int64_t value = number_in(type_, w_.integer_bits(type_.type.bits));
    const bool is_safe = type_.is_unsigned ? value != 0 : value > 0 || (value < -1 && !is_positive);
    return number(is_safe ? value : 3);
  }

  std::string not_negative() {
    if (type_.is_unsigned) return inner(type_);
    if (type_.type.is_float()) return fill("abs($x)");
    return cat('(', inner(type_), " & ", number(static_cast<int64_t>(sign_bit(type_.type.bits) - 1)), ')');
  }

  std::string shift() {
    const int last = type_.type.bits - 1;
    if (w_.chance(30)) return cat('(', inner(kInt), " & ", last, ')');
    return cat(w_.chance(w_.style.extremes) ? w_.one_of({0, last, last - 1, (last + 1) / 2})
                                            : w_.random.below(last + 1));
  }

  std::string field() {
    const uint32_t offset = w_.chance(40) ? 8 * w_.random.below(5) : w_.random.below(33);
    if (w_.chance(25)) return cat('(', inner(kInt), " & 15), ", '(', inner(kInt), " & 16)");
    return cat(offset, ", ", w_.chance(30) ? 32 - offset : w_.random.below(33 - offset));
  }

  std::string hole(char letter) {
    const int components = type_.type.components;
    switch (letter) {
      case 'x':
        return last_ = inner(type_);
      case 'y':
        return last_;
      case 'c':
        return w_.constant(type_);
      case '0':
        return number(0);
      case '1':
        return number(1);
      case 's':
        return shift();
      case 'd':
        return divisor(false);
      case 'p':
        return divisor(true);
      case 'n':
        return not_negative();
      case 'f':
        return field();
      case 'r':
        return cat(number(type_.is_unsigned ? 1 : w_.one_of({0, -1, -100})), ", ", number(w_.one_of({1, 7, 127})));
      case 'b':
        return inner(kBoolean);
      case 'm':
        return inner(kBoolean.times(components));
      case 'v':
        return inner(vector_ = type_.times(2 + static_cast<int>(w_.random.below(3))));
      case 'w':
        return inner(vector_);
      case 'l':
        return cat(w_.random.below(4), 'u');
      case 'k':
        return cat(1 << w_.random.below(3), 'u');
      case 'T':
        return spell(type_);
      case 'F':
        return inner(kFloat);
      case 'U':
        return inner(kUint);
      case '2':
        return inner(kFloat.times(2));
      case '4':
        return inner(kFloat.times(4));
      default: {
        const Value other = w_.random.pick(w_.style.scalars).times(components);
        return w_.convert(inner(other), other, type_);
      }
    }
  }

  Writer& w_;
  Value type_;
  int depth_;
  std::string last_;
  Value vector_;
};

std::string comparison(Writer& w, int components, int depth) {
  constexpr std::array kSigns = {" < ", " <= ", " > ", " >= ", " == ", " != "};
  constexpr std::array kNames = {"lessThan(",         "lessThanEqual(", "greaterThan(",
                                 "greaterThanEqual(", "equal(",         "notEqual("};
  Value type = w.random.pick(w.style.scalars);
  // A float that has been rounded compares either way, and all that depends on it is then beyond judging.
  if (type.type.is_bool() || (type.type.is_float() && w.chance(60))) type = kInt;
  const uint32_t kind = w.random.below(kSigns.size());
  const Variable* counter = components == 1 && w.chance(45) ? w.counter() : nullptr;
  const int count = components == 1 && w.chance(w.style.vectors / 3) ? 2 : components;
  std::array<std::string, 2> sides;
  if (counter != nullptr) {
    const Range range = *counter->range;
    sides = {counter->name,
             integer_literal(counter->data.value, range.low + w.random.below(range.high - range.low + 2))};
  } else {
    sides = {w.expression(type.times(count), depth),
             w.chance(50) ? w.constant(type.times(count)) : w.operand(type.times(count))};
  }
  if (w.chance(25)) std::swap(sides[0], sides[1]);
  if (count == 1 || counter != nullptr) return cat('(', sides[0], kSigns[kind], sides[1], ')');
  const std::string each = cat(kNames[kind], sides[0], ", ", sides[1], ')');
  return count == components ? each : cat(w.chance(50) ? "any(" : "all(", each, ')');
}

}  // namespace

std::string Writer::expression(Value type, int depth) {
  if (type.type.is_bool() && chance(depth == 0 ? 60 : 50))
    return comparison(*this, type.type.components, std::max(depth - 1, 0));
  if (depth <= 0) return operand(type);
  if (!functions.empty() && chance(20)) {
    const Function& function = random.pick(functions);
    if (std::optional<std::string> text = function.result == Data::of(type) ? call(function) : std::nullopt)
      return std::move(*text);
  }
  if (type.type.components > 1 && chance(15)) {
    const int head = 1 + static_cast<int>(random.below(type.type.components - 1));
    const std::string first = expression(type.times(head), depth - 1);
    return cat(spell(type), '(', first, ", ", expression(type.times(type.type.components - head), depth - 1), ')');
  }
  const std::span<const Pattern> table = chance(style.subgroups)  ? std::span<const Pattern>(kSubgroupOperations)
                                         : chance(style.builtins) ? std::span<const Pattern>(kBuiltins)
                                                                  : kOperators;
  const uint16_t traits = traits_of(type);
  while (true) {
    const Pattern& pattern = random.pick(table);
    if ((pattern.suits & traits) == traits) return Filler(*this, type, depth).fill(pattern.text);
  }
}

std::string Writer::expression(const Data& data) {
  if (data.is_value()) return expression(data.value);
  const std::optional<Place> whole = chance(65) ? find(data, false) : std::nullopt;
  if (whole && chance(80)) return whole->text;
  std::vector<std::string> parts;
  for (size_t i = 0; i < (data.length != 0 ? data.length : data.parts.size()); ++i) {
    const Data& part = data.parts[data.length != 0 ? 0 : i];
    parts.push_back(part.is_value() ? operand(part.value) : expression(part));
  }
  const std::string made = cat(spell(data), '(', join(parts, ", "), ')');
  // Between two variables glslang would choose by an OpSelect, which SPIR-V 1.3 has only for scalars and vectors.
  return whole ? cat('(', condition(), " ? ", whole->text, " : ", made, ')') : made;
}

std::string Writer::condition() {
  return chance(25) ? input(kBoolean, !chance(style.divergent)) : expression(kBoolean);
}

std::optional<std::string> Writer::call(const Function& function) {
  if (cost + (repeats * function.cost) > kMaxCallCost) return std::nullopt;
  cost += repeats * function.cost;
  std::vector<std::string> arguments;
  for (const auto& [direction, data] : function.parameters) {
    const std::optional<Place> place = direction.empty() ? Place{expression(data), data} : find(data, true);
    if (!place) return std::nullopt;
    arguments.push_back(place->text);
  }
  return cat(function.name, '(', join(arguments, ", "), ')');
}

}  // namespace lockstep::fuzz::glsl
