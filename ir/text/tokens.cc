#include "ir/text/tokens.h"

#include <algorithm>

#include "ir/text/scalar.h"
#include "support/strings.h"

namespace lockstep::text {
namespace {

using enum Token::Kind;

// About a dozen for each instruction.
constexpr size_t kMaxTokens = 16 * kMaxInstructions;

size_t name_length(std::string_view rest) { return std::ranges::find_if_not(rest, is_name_letter) - rest.begin(); }

size_t number_length(std::string_view rest) {
  size_t length = name_length(rest);
  if (is_hex(rest)) return length;
  if (rest.substr(length).starts_with('.')) length += 1 + name_length(rest.substr(length + 1));
  const bool exponent = rest[length - 1] == 'e' || rest[length - 1] == 'E';
  if (exponent && length < rest.size() && (rest[length] == '-' || rest[length] == '+')) {
    length += 1 + name_length(rest.substr(length + 1));
  }
  return length;
}

Token scan(std::string_view rest, Location location) {
  const char first = rest[0];
  if (first == '\n') return {kNewline, rest.substr(0, 1), location};
  if (is_digit(first)) return {kNumber, rest.substr(0, number_length(rest)), location};
  if (is_name_letter(first)) return {kWord, rest.substr(0, name_length(rest)), location};
  if (first == '%' || first == '@') {
    const std::string_view name = rest.substr(1, name_length(rest.substr(1)));
    if (name.empty()) throw SyntaxError{location, cat("expected a name after '", first, "'")};
    return {first == '%' ? kValue : kGlobal, name, location};
  }
  if (first == '"') {
    const size_t end = rest.find_first_of("\"\n", 1);
    if (end == std::string_view::npos || rest[end] != '"') throw SyntaxError{location, "this string does not end"};
    return {kString, rest.substr(0, end + 1), location};
  }
  if (rest.starts_with("->")) return {kSymbol, rest.substr(0, 2), location};
  if (std::string_view("{}[]():=,.|-~#!").contains(first)) return {kSymbol, rest.substr(0, 1), location};
  const auto code = static_cast<unsigned char>(first);
  throw SyntaxError{location,
                    code > ' ' && code < 0x7f ? cat("unexpected '", first, "'") : "unexpected byte " + hex(code, 2)};
}

std::string describe(const Token& token) {
  if (token.kind == kNewline) return "the end of the line";
  if (token.kind == kEnd) return "the end of the file";
  return cat("'", token.kind == kValue ? "%" : token.kind == kGlobal ? "@" : "", token.text.substr(0, 60), "'");
}

}  // namespace

void reject(const Token& at, std::string message) { throw SyntaxError{at.location, std::move(message)}; }

Tokens::Tokens(std::string_view source) {
  Location location{1, 1};
  tokens_.reserve(std::min(source.size() / 2, kMaxTokens) + 2);
  for (std::string_view rest = source; !rest.empty();) {
    size_t length = 1;
    if (rest[0] == ';' || rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest[0] != ' ' && rest[0] != '\t') {
      const Token token = scan(rest, location);
      length = token.text.size() + (token.kind == kValue || token.kind == kGlobal ? 1 : 0);
      const bool continued = token.kind == kNewline && !tokens_.empty() &&
                             (tokens_.back().kind == kNewline || tokens_.back().is(",") || tokens_.back().is("(") ||
                              tokens_.back().is("["));
      if (tokens_.size() == kMaxTokens)
        reject(token, cat("the text has more than the limit of ", kMaxTokens, " words and signs"));
      if (!continued) tokens_.push_back(token);
    }
    location = rest[0] == '\n' ? Location{location.line + 1, 1}
                               : Location{location.line, location.column + static_cast<uint32_t>(length)};
    rest.remove_prefix(length);
  }
  tokens_.push_back({kEnd, "", location});
}

bool Tokens::at_statement_end() const { return at(kNewline) || at(kEnd) || peek().is("}"); }

std::optional<size_t> Tokens::accept_one_of(Words words) {
  if (!at(kWord) && !at(kNumber)) return std::nullopt;
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return peek().spells(word); });
  if (found == words.end()) return std::nullopt;
  take();
  return found - words.begin();
}

bool Tokens::accept_precision(Precision& precision) {
  const std::optional<size_t> index = accept_one_of(kPrecisionWords);
  if (index) precision = static_cast<Precision>(*index);
  return index.has_value();
}

void Tokens::skip_newlines() {
  while (at(kNewline)) take();
}

void Tokens::expected(std::string_view what, Words known) const {
  reject(peek(), cat("expected ", what, ", found ", describe(peek()), at(kWord) ? suggestion(peek().text, known) : ""));
}

void Tokens::expect(std::string_view spelling) {
  if (!accept(spelling)) expected(cat("'", spelling, "'"));
}

const Token& Tokens::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) expected(what);
  return take();
}

void Tokens::expect_statement_end(Words known) const {
  if (!at_statement_end()) expected(known.empty() ? "the end of the line" : "an option or the end of the line", known);
}

uint64_t Tokens::expect_number(uint64_t largest) {
  const std::optional<uint64_t> value = at(kNumber) ? parse_scalar(kI64, peek().text) : std::nullopt;
  if (!value || *value > largest) expected(cat("a number from 0 to ", largest));
  take();
  return *value;
}

uint64_t Tokens::expect_scalar(Type type) {
  const bool negative = accept("-");
  return scalar_of(take(), negative, type);
}

Type Tokens::expect_type() {
  const std::optional<Type> type = at(kWord) ? parse_type(peek().text) : std::nullopt;
  if (!type && peek().text.starts_with('u')) expected("a type (integer values have no sign: write i32)");
  if (!type) expected("a type such as f32, i16x2 or bool");
  take();
  return *type;
}

std::string Tokens::expect_text() {
  if (at(kWord) || at(kNumber)) return std::string(take().text);
  const Token& token = expect(kString, "a name or a string");
  std::string text;
  for (size_t i = 1; i + 1 < token.text.size(); ++i) {
    if (token.text[i] != '\\') {
      text += token.text[i];
      continue;
    }
    const std::optional<uint64_t> code = parse_scalar(kI8, cat("0x", token.text.substr(i + 1, 2)));
    if (!code) reject(token, "a backslash in a string takes two hex digits");
    text += static_cast<char>(*code);
    i += 2;
  }
  return text;
}

uint64_t scalar_of(const Token& token, bool negative, Type type) {
  const bool plausible = token.kind == kNumber || token.kind == kWord;
  const std::optional<uint64_t> bits =
      plausible ? parse_scalar(type, cat(negative ? "-" : "", token.text)) : std::nullopt;
  if (!bits) reject(token, cat("expected a value that fits ", to_string(type.scalar()), ", found ", describe(token)));
  return *bits;
}

}  // namespace lockstep::text
