#include "ir/nir/cursor.h"

#include <algorithm>

#include "ir/nir/syntax.h"
#include "support/result.h"
#include "support/strings.h"

namespace lockstep::nir {

Cursor::Cursor(std::string_view line, std::string_view file, uint32_t number)
    : whole_(trim(line)), rest_(whole_), file_(file), number_(number) {}

std::string_view Cursor::take(size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  const size_t spaces = std::min(rest_.find_first_not_of(" \t"), rest_.size());
  rest_.remove_prefix(spaces);
  follows_space_ = spaces != 0 || taken.ends_with(' ');
  return trim(taken);
}

bool Cursor::accept(std::string_view text) {
  if (!rest_.starts_with(text)) return false;
  take(text.size());
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) reject(cat("expected '", trim(text), "'"));
}

uint64_t Cursor::number() {
  const std::optional<uint64_t> value = leading_number(rest_);
  if (!value) reject("expected a number");
  const bool is_hex = rest_.starts_with("0x");
  take(rest_.find_first_not_of(is_hex ? "0123456789abcdef" : "0123456789", is_hex ? 2 : 1));
  return *value;
}

std::string_view Cursor::until(std::string_view stops) { return take(rest_.find_first_of(stops)); }

std::string_view Cursor::balanced_until(std::string_view stops) {
  int depth = 0;
  size_t end = 0;
  for (; end < rest_.size() && (depth > 0 || !stops.contains(rest_[end])); ++end) {
    if (rest_[end] == '(' || rest_[end] == '<') ++depth;
    if (rest_[end] == ')' || rest_[end] == '>') --depth;
  }
  return take(end);
}

void Cursor::reject(std::string_view message) const {
  constexpr size_t kShown = 160;
  const size_t column = whole_.size() - rest_.size();
  throw Error{cat(file_, ':', number_, ": ", message, "\n  ", whole_.substr(0, kShown), "\n  ",
                  std::string(std::min(column, kShown), ' '), '^')};
}

void Cursor::refuse(std::string_view feature) const { throw Error{cat(feature, " at ", file_, ':', number_), true}; }

}  // namespace lockstep::nir
