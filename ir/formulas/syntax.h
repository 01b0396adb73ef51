// The notation that rules and the definitions of opcodes share: `fadd[nsz]@16(a.x, 0.0)`. docs/rules.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"
#include "support/result.h"

namespace lockstep::formulas {

inline constexpr int kMaxVector = 16;

// A number or truth value as written, before it has a type.
struct Literal {
  std::optional<uint64_t> magnitude;  // If it is written as an integer.
  bool negative = false;
  std::optional<double> real;  // Unless it is hexadecimal or a truth value.
  std::optional<bool> truth;

  // Its pattern in one component of `type`, if that can hold it. Only 0 and -1 also stand for bools and for masks,
  // which are the types of several components.
  std::optional<uint64_t> bits(Type type) const;
  // Its pattern where values have no type: an integer wraps, and any other number is a float of that width.
  std::optional<uint64_t> untyped_bits(int width) const;
};

// What stands in brackets after an opcode.
struct Controls {
  uint8_t fast_math = 0;  // Permissions that the operation has in any case.
  bool exact = false;     // It has none but those.
};

struct Expression {
  std::string name;  // Of an opcode or a variable. An opcode's may have a dot, as in `reduce.iadd`.
  std::optional<Literal> literal;
  bool is_call = false;
  bool is_constant = false;  // `#c`
  int width = 0;             // From `@`, or 0.
  Controls controls;
  std::vector<Expression> sources;
  std::vector<uint8_t> swizzle;
  uint32_t column = 0;
};

// "PLACE:COLUMN: message", the line, and a caret.
std::unexpected<Error> error_in_line(std::string_view place, std::string_view line, uint32_t column,
                                     std::string_view message);

// Reads one line by recursive descent. After the first error it only unwinds.
class Reader {
 public:
  Reader(std::string_view line, std::string place) : text_(line), place_(std::move(place)) {}

  // The position of the next token, from 0.
  size_t position();
  bool at_end() { return position() == text_.size(); }
  bool accept(std::string_view token);
  void expect(std::string_view token);
  // A name, a name with a dot, or a number.
  std::string_view word();
  bool accept_word(std::string_view wanted);
  // A whole number, or 0 if there is none.
  int count();
  Expression expression(int depth = 0);

  void complain(size_t position, std::string_view message);
  bool has_failed() const { return error_.has_value(); }
  Result<> status() const { return error_ ? Result<>(std::unexpected(*error_)) : Result<>(); }

 private:
  void read_controls(Expression& expression);
  void read_width(Expression& expression);
  void read_swizzle(Expression& expression, std::string_view letters);

  std::string_view text_;
  std::string place_;
  size_t at_ = 0;
  size_t terms_ = 0;
  std::optional<Error> error_;
};

// The words that stand for those permissions in brackets.
std::vector<std::string_view> names_of(uint8_t fast_math);
bool starts_name(char letter);
// "x", "y", "z", "w", and then "e" to "p".
char component_letter(int index);

}  // namespace lockstep::formulas
