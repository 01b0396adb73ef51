// GLSL's types, and how they and their literals are spelt.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/type.h"

namespace lockstep::fuzz::glsl {

// A scalar or a vector.
struct Value {
  Type type = kI32;
  bool is_unsigned = false;

  Value scalar() const { return {type.scalar(), is_unsigned}; }
  Value times(int components) const { return {type.with_components(components), is_unsigned}; }
  bool is_signed() const { return type.is_int() && !is_unsigned; }
  bool operator==(const Value&) const = default;
};

inline constexpr Value kInt = {kI32};
inline constexpr Value kUint = {kI32, true};
inline constexpr Value kFloat = {kF32};
inline constexpr Value kBoolean = {kBool};

struct Data {
  enum class Shape : uint8_t { kValue, kMatrix, kArray, kStruct };

  Shape shape = Shape::kValue;
  Value value;              // kValue.
  uint32_t length = 0;      // Columns or elements.
  std::vector<Data> parts;  // The one column or element, or the fields: m0, m1 and so on.
  std::string name;         // kStruct.

  static Data of(Value value) { return {.value = value}; }
  bool is_value() const { return shape == Shape::kValue; }
  bool holds(Value scalar) const;
  bool operator==(const Data&) const = default;
};

// "uvec3", "i64vec2", "mat2x3", "int[4][2]".
std::string spell(Value value);
std::string spell(const Data& data);

// Of a scalar type. A negative one is in brackets, and an integer that does not fit wraps.
std::string integer_literal(Value type, uint64_t bits);
std::string float_literal(Value type, double number);

// The number that the low bits stand for in that type, which has at most 32 of them unless it is signed.
int64_t number_in(Value type, uint64_t bits);

}  // namespace lockstep::fuzz::glsl
