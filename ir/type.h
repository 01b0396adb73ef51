// The types of SSA values: scalars and short vectors. Integers have no sign; opcodes do.
#pragma once

#include <cstdint>
#include <string>

namespace lockstep {

inline constexpr int kMaxComponents = 4;
inline constexpr int kMinLanes = 4;
inline constexpr int kMaxLanes = 128;

enum class Kind : uint8_t { kVoid, kBool, kInt, kFloat };

struct Type {
  Kind kind = Kind::kVoid;
  uint8_t bits = 0;  // 1 for bool; 8, 16, 32 or 64 for int; 16, 32 or 64 for float.
  uint8_t components = 0;

  constexpr bool is_void() const { return kind == Kind::kVoid; }
  constexpr bool is_bool() const { return kind == Kind::kBool; }
  constexpr bool is_int() const { return kind == Kind::kInt; }
  constexpr bool is_float() const { return kind == Kind::kFloat; }
  constexpr Type with_components(int count) const { return {kind, bits, static_cast<uint8_t>(count)}; }
  constexpr Type with_bits(int count) const { return {kind, static_cast<uint8_t>(count), components}; }
  constexpr Type scalar() const { return with_components(1); }
  // The size of one component in memory, where a bool takes four bytes.
  constexpr int scalar_bytes() const { return is_bool() ? 4 : bits / 8; }
  constexpr bool operator==(const Type&) const = default;
};

inline constexpr Type kVoid{};
inline constexpr Type kBool{Kind::kBool, 1, 1};
inline constexpr Type kI8{Kind::kInt, 8, 1};
inline constexpr Type kI16{Kind::kInt, 16, 1};
inline constexpr Type kI32{Kind::kInt, 32, 1};
inline constexpr Type kI64{Kind::kInt, 64, 1};
inline constexpr Type kF16{Kind::kFloat, 16, 1};
inline constexpr Type kF32{Kind::kFloat, 32, 1};
inline constexpr Type kF64{Kind::kFloat, 64, 1};

// "bool", "i32", "f16x4".
std::string to_string(Type type);

// A declared precision. docs/precision.md has the rule that infers the rest.
enum class Precision : uint8_t { kNone, kLow, kMedium, kHigh };

constexpr bool is_relaxed(Precision precision) {
  return precision == Precision::kLow || precision == Precision::kMedium;
}

// Values are held as bit patterns, zero-extended to 64 bits.
constexpr uint64_t low_bits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }
constexpr uint64_t sign_bit(int bits) { return uint64_t{1} << (bits - 1); }
constexpr int64_t to_signed(uint64_t value, int bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}
// The float of `bits` bits with that pattern.
double to_double(uint64_t pattern, int bits);
// The pattern of `value`, rounded to nearest even. A NaN becomes the positive quiet one.
uint64_t from_double(double value, int bits);

}  // namespace lockstep
