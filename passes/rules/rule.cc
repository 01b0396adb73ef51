#include "passes/rules/rule.h"

#include <cmath>

#include "support/strings.h"

namespace lockstep::rules {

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
  const bool is_bitwise = type.is_bool() || type == kMask;
  const uint64_t largest = negative ? (is_bitwise ? 1 : sign_bit(type.bits)) : (is_bitwise ? 0 : low_bits(type.bits));
  if (*magnitude > largest) return std::nullopt;
  return (negative ? -*magnitude : *magnitude) & low_bits(type.bits);
}

std::string Rule::place() const { return cat(file, ":", line); }

std::unexpected<Error> Rule::error_at(uint32_t column, std::string_view message) const {
  constexpr size_t kLongestShown = 400;
  const std::string head = cat(place(), ":", column, ": ", message);
  if (text.size() > kLongestShown) return fail(head);
  return fail(cat(head, "\n  ", text, "\n  ", std::string(column - 1, ' '), "^"));
}

}  // namespace lockstep::rules
