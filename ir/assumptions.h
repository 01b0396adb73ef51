// What the user's ranges and pins mean for a value of some type.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/shader.h"
#include "ir/variable.h"
#include "support/result.h"

namespace lockstep {

// Whether `pin` means this specialisation constant.
bool pins(const Assumptions::Pin& pin, const Variable& variable);
// Nothing if the value does not fit. An integer may be given as signed or as unsigned.
std::optional<uint64_t> bits_of(const Assumptions::Pin& pin, Type type);

// The integers of a type that lie in a range. There are none if `low` is above `high`.
struct WholeRange {
  __int128_t low;
  __int128_t high;
  bool reaches_least;  // That of the type.
  bool reaches_most;
};
WholeRange whole_range(const Assumptions::Range& range, Type type, bool is_unsigned);
// The ends of a range of floats are rounded like any literal, so that 0.1 is within 0..0.1.
bool is_within(const Assumptions::Range& range, Type type, bool is_unsigned, uint64_t bits);
Assumptions::Range intersect(Assumptions::Range range, const Assumptions::Range& other);

// What a path picks at each level of a variable's type, outermost first; nothing where it takes every element.
struct Selection {
  std::vector<std::optional<uint32_t>> picks;
  const DataType* type;  // Of the part that it leads to.
};
std::optional<Selection> select_part(std::string_view path, const Variable& variable);

// Whether it names an input, a buffer or a texture of `shader`.
bool applies_to(const Assumptions::Range& range, const Shader& shader);
bool applies_to(const Assumptions::Pin& pin, const Shader& shader);
// Fails if one names nothing, does not fit its type, or contradicts another.
Result<> check_assumptions(const Shader& shader, const Assumptions& assumptions);
// With `finite_inputs`, adds the range of its type for each float of the shader that a range can name.
Assumptions with_finite_ranges(const Shader& shader, Assumptions assumptions);

// "[0, 1]" and "7", exactly.
std::string to_string(const Assumptions::Range& range);
std::string to_string(const Assumptions::Pin& pin);

}  // namespace lockstep
