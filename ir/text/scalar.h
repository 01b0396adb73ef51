// Types and scalars from their text. ir/text/text.h has the other direction.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.h"

namespace lockstep {

// "f32x4", "bool", "void".
std::optional<Type> parse_type(std::string_view word);
// Reads what print_scalar() writes. Integers may be signed, unsigned or hex; hex for a float is its bit pattern.
// Nothing if it is no such scalar, or does not fit.
std::optional<uint64_t> parse_scalar(Type type, std::string_view word);

}  // namespace lockstep
