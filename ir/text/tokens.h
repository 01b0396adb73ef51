// The tokens of a text, and a cursor over them. Errors unwind as SyntaxError to parse_shader(), and no further.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/text/syntax.h"
#include "support/result.h"

namespace lockstep::text {

struct Token {
  // A value is "%name", and a global "@name"; their `text` leaves out the sign. That of a string keeps its quotes.
  enum class Kind : uint8_t { kWord, kNumber, kString, kValue, kGlobal, kSymbol, kNewline, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;
  Location location;

  // Most tokens differ in their length or first letter, which saves the call to memcmp.
  bool spells(std::string_view word) const {
    return text.size() == word.size() && (word.empty() || (text[0] == word[0] && (word.size() == 1 || text == word)));
  }
  bool is(std::string_view spelling) const {
    return (kind == Kind::kWord || kind == Kind::kSymbol) && spells(spelling);
  }
};

struct SyntaxError {
  Location location;
  std::string message;
};

[[noreturn]] void reject(const Token& at, std::string message);

class Tokens {
 public:
  // `source` must outlive it. A line end after another, a comma or an opening bracket is no token.
  explicit Tokens(std::string_view source);

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[at_ + 1 < tokens_.size() ? at_++ : at_]; }
  size_t count() const { return tokens_.size(); }
  size_t position() const { return at_; }
  void seek(size_t position) { at_ = position; }

  bool at(Token::Kind kind) const { return peek().kind == kind; }
  bool at_statement_end() const;
  bool accept(std::string_view spelling) {
    if (!peek().is(spelling)) return false;
    take();
    return true;
  }
  // Accepts "word=".
  bool accept_key(std::string_view word) { return peek(1).is("=") && accept(word) && accept("="); }
  // Accepts one of `words`, and gives its index.
  std::optional<size_t> accept_one_of(Words words);
  bool accept_precision(Precision& precision);
  void skip_newlines();

  [[noreturn]] void expected(std::string_view what, Words known = {}) const;
  void expect(std::string_view spelling);
  const Token& expect(Token::Kind kind, std::string_view what);
  void expect_statement_end(Words known = {}) const;
  uint64_t expect_number(uint64_t largest);
  uint64_t expect_scalar(Type type);
  Type expect_type();
  // A word, a number or a string.
  std::string expect_text();

 private:
  std::vector<Token> tokens_;
  size_t at_ = 0;
};

// The value of the literal `token`, after a minus sign if `negative`.
uint64_t scalar_of(const Token& token, bool negative, Type type);

}  // namespace lockstep::text
