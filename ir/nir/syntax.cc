#include "ir/nir/syntax.h"

#include <charconv>

namespace lockstep::nir {

std::optional<uint64_t> leading_number(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const bool is_hex = text.starts_with("0x");
  text.remove_prefix(is_hex ? 2 : 0);
  uint64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value, is_hex ? 16 : 10).ec != std::errc{}) return std::nullopt;
  return is_negative ? -value : value;
}

const Statement* find_statement(std::span<const Statement> list, const std::function<bool(const Statement&)>& holds) {
  for (const Statement& each : list) {
    if (holds(each)) return &each;
    for (const std::vector<Statement>* inner : {&each.first, &each.second}) {
      if (const Statement* found = find_statement(*inner, holds)) return found;
    }
  }
  return nullptr;
}

void Print::for_each(const std::function<void(const Statement&)>& visit) const {
  for (const Implementation& function : functions) {
    find_statement(function.body, [&](const Statement& each) {
      visit(each);
      return false;
    });
  }
}

size_t Print::count(std::string_view name) const {
  size_t count = 0;
  for_each([&](const Statement& each) { count += each.name == name ? 1 : 0; });
  return count;
}

uint64_t Print::number(std::string_view key) const {
  const auto found = header.find(key);
  return found != header.end() ? leading_number(found->second).value_or(0) : 0;
}

}  // namespace lockstep::nir
