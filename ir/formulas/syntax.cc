#include "ir/formulas/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "ir/instr.h"
#include "support/strings.h"

namespace lockstep::formulas {
namespace {

constexpr size_t kMaxTerms = 1024;
constexpr int kMaxDepth = 32;
constexpr std::string_view kComponents = "xyzwefghijklmnop";
constexpr std::pair<std::string_view, FastMath> kPermissions[] = {
    {"nsz", kAllowNoSignedZero},  {"nnan", kAllowNoNan},          {"ninf", kAllowNoInf},
    {"contract", kAllowContract}, {"reassoc", kAllowReassociate}, {"formula", kAllowFormula}};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

template <typename T, typename... Base>
std::optional<T> read_number(std::string_view text, Base... base) {
  T value{};
  const char* const begin = text.data();
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value, base...);
  return error == std::errc() && end == begin + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Literal> read_literal(std::string_view word) {
  if (word == "true" || word == "false") return Literal{.truth = word == "true"};
  Literal literal = {.negative = word.starts_with('-')};
  const std::string_view digits = word.substr(literal.negative ? 1 : 0);
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    literal.magnitude = read_number<uint64_t>(digits.substr(2), 16);
  } else {
    literal.magnitude = read_number<uint64_t>(digits);
    literal.real = read_number<double>(word);
  }
  return literal.magnitude || literal.real ? std::optional(literal) : std::nullopt;
}

}  // namespace

std::vector<std::string_view> names_of(uint8_t fast_math) {
  std::vector<std::string_view> names;
  for (const auto& [name, permission] : kPermissions) {
    if ((fast_math & permission) != 0) names.push_back(name);
  }
  return names;
}

bool starts_name(char letter) { return letter == '_' || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z'); }

char component_letter(int index) { return kComponents[index]; }

std::optional<uint64_t> Literal::bits(Type type) const {
  if (truth) return type.is_bool() ? std::optional<uint64_t>(*truth) : std::nullopt;
  if (type.is_float()) {
    if (!real) return std::nullopt;
    const uint64_t pattern = from_double(*real, type.bits);
    const double rounded = to_double(pattern, type.bits);
    const bool is_lost = std::isinf(rounded) != std::isinf(*real) || (rounded == 0) != (*real == 0);
    return is_lost ? std::nullopt : std::optional(pattern);
  }
  if (!magnitude) return std::nullopt;
  const bool is_bitwise = type.is_bool() || type.components > 1;
  const uint64_t largest = negative ? (is_bitwise ? 1 : sign_bit(type.bits)) : (is_bitwise ? 0 : low_bits(type.bits));
  if (*magnitude > largest) return std::nullopt;
  return (negative ? -*magnitude : *magnitude) & low_bits(type.bits);
}

std::optional<uint64_t> Literal::untyped_bits(int width) const {
  if (truth) return *truth ? low_bits(width) : 0;
  if (magnitude) return (negative ? -*magnitude : *magnitude) & low_bits(width);
  return width >= 16 ? std::optional(from_double(*real, width)) : std::nullopt;
}

std::unexpected<Error> error_in_line(std::string_view place, std::string_view line, uint32_t column,
                                     std::string_view message) {
  constexpr size_t kLongestShown = 400;
  const std::string head = cat(place, ":", column, ": ", message);
  if (line.size() > kLongestShown) return fail(head);
  return fail(cat(head, "\n  ", line, "\n  ", std::string(column - 1, ' '), "^"));
}

void Reader::complain(size_t position, std::string_view message) {
  if (!error_) error_ = error_in_line(place_, text_, position + 1, message).error();
  at_ = text_.size();
}

size_t Reader::position() { return at_ = std::min(text_.find_first_not_of(' ', at_), text_.size()); }

bool Reader::accept(std::string_view token) {
  if (!text_.substr(position()).starts_with(token)) return false;
  at_ += token.size();
  return true;
}

void Reader::expect(std::string_view token) {
  if (!accept(token)) complain(at_, cat("expected '", token, "'"));
}

std::string_view Reader::word() {
  const size_t start = position();
  for (; at_ < text_.size(); ++at_) {
    const char letter = text_[at_];
    const bool in_exponent = at_ > start && (text_[at_ - 1] | ' ') == 'e' && !starts_name(text_[start]);
    const bool is_sign = (letter == '-' && at_ == start) || ((letter == '-' || letter == '+') && in_exponent);
    if (!starts_name(letter) && !is_digit(letter) && letter != '.' && !is_sign) break;
  }
  return text_.substr(start, at_ - start);
}

bool Reader::accept_word(std::string_view wanted) {
  const size_t start = at_;
  if (word() == wanted) return true;
  at_ = start;
  return false;
}

int Reader::count() {
  const size_t start = position();
  while (at_ < text_.size() && is_digit(text_[at_])) ++at_;
  return read_number<int>(text_.substr(start, at_ - start)).value_or(0);
}

Expression Reader::expression(int depth) {
  const size_t start = position();
  Expression result = {.column = static_cast<uint32_t>(start + 1)};
  if (depth > kMaxDepth) complain(start, cat("a rule may nest only ", kMaxDepth, " deep"));
  if (++terms_ > kMaxTerms) complain(start, cat("a rule may have only ", kMaxTerms, " terms"));
  result.is_constant = accept("#");
  const std::string_view name = word();
  const std::optional<Literal> literal = read_literal(name);
  result.name = name;
  read_width(result);
  const size_t brackets = position();
  read_controls(result);
  const bool has_controls = position() != brackets;
  read_width(result);
  if (!result.is_constant && !name.empty() && accept("(")) {
    result.is_call = true;
    if (!accept(")")) {
      do result.sources.push_back(expression(depth + 1));
      while (accept(","));
      expect(")");
    }
    read_width(result);
  } else if (has_controls) {
    complain(brackets, "only an operation takes brackets");
  } else if (literal && !result.is_constant) {
    result.literal = literal;
    return result;
  } else if (name.empty() || !starts_name(name[0]) || literal) {
    complain(start, "expected an operation, a variable or a number");
  } else if (const size_t dot = name.find('.'); dot != std::string_view::npos) {
    result.name = name.substr(0, dot);
    read_swizzle(result, name.substr(dot + 1));
    return result;
  }
  if (accept(".")) read_swizzle(result, word());
  return result;
}

void Reader::read_controls(Expression& expression) {
  if (!accept("[")) return;
  do {
    const size_t start = position();
    const std::string_view name = word();
    const auto* const found = std::ranges::find(kPermissions, name, &std::pair<std::string_view, FastMath>::first);
    if (found != std::end(kPermissions)) {
      expression.controls.fast_math |= found->second;
    } else if (name == "exact") {
      expression.controls.exact = true;
    } else {
      complain(start, "expected nsz, nnan, ninf, contract, reassoc, formula or exact");
    }
  } while (accept(","));
  expect("]");
}

void Reader::read_width(Expression& expression) {
  if (!accept("@")) return;
  const size_t start = at_;
  expression.width = count();
  if (!std::ranges::contains(std::array{1, 8, 16, 32, 64}, expression.width))
    complain(start, "a width is 1, 8, 16, 32 or 64");
}

void Reader::read_swizzle(Expression& expression, std::string_view letters) {
  const size_t start = expression.column - 1;
  if (letters.empty() || letters.size() > kMaxVector)
    complain(start, cat("a swizzle has 1 to ", kMaxVector, " letters"));
  for (const char letter : letters) {
    const size_t index = letter >= 'a' && letter <= 'p' ? letter - 'a' : kComponents.find(letter);
    if (index == std::string_view::npos) complain(start, "a swizzle is made of the letters xyzw, or a to p");
    expression.swizzle.push_back(static_cast<uint8_t>(index));
  }
}

}  // namespace lockstep::formulas
