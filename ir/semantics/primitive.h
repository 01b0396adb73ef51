// The primitives in which every opcode's meaning is written, and their value on bit patterns.
//
// All are total functions on bit-vectors of 1, 8, 16, 32 or 64 bits. Integer ones agree with SMT-LIB, also for a zero
// divisor and a long shift. Float ones round to nearest even, and any NaN that they return stands for every NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep {

enum class Prim : uint8_t {
#define PRIM(id, ...) k##id,
#include "ir/semantics/primitives.def"
};

struct PrimInfo {
  enum Property : uint16_t {
    kTakesFloat = 1 << 0,
    kGivesFloat = 1 << 1,
    kCommutes = 1 << 2,      // In its first two sources.
    kCompares = 1 << 3,      // Gives one bit.
    kMovesBits = 1 << 4,     // Takes a float but is no arithmetic: it keeps a NaN's bits, and has no permissions.
    kField = 1 << 5,         // Made of the reals' sum, product and quotient.
    kRounds = 1 << 6,        // Its exact result may lie between two floats, whatever the widths.
    kPicks = 1 << 7,         // Gives a source or a constant.
    kWhole = 1 << 8,         // Gives one specified whole number.
    kSteps = 1 << 9,         // Constant but for jumps, so a small error in its source may become a large one.
    kConverts = 1 << 10,     // Between widths of floats, or floats and integers.
    kApproximate = 1 << 11,  // A GPU's result is only near the one computed here.
    kCostly = 1 << 12,       // The solver first takes it for an unknown function.
    kOpaque = 1 << 13,       // The solver has no definition of it.

    kFloat = kTakesFloat | kGivesFloat,
    kTranscendental = kFloat | kRounds | kApproximate | kOpaque,
  };

  Prim prim;
  std::string_view name;
  int arity;
  int properties;
};

inline constexpr auto kPrimTable = [] {
  using enum PrimInfo::Property;
  return std::to_array<PrimInfo>({
#define PRIM(id, name, arity, properties) {Prim::k##id, name, arity, properties},
#include <array>

#include "ir/semantics/primitives.def"
  });
}();

constexpr const PrimInfo& info(Prim prim) { return kPrimTable[static_cast<size_t>(prim)]; }
constexpr std::string_view name_of(Prim prim) { return info(prim).name; }
constexpr int arity(Prim prim) { return info(prim).arity; }
// Whether it has any of these properties.
constexpr bool has(Prim prim, int properties) { return (info(prim).properties & properties) != 0; }

constexpr bool takes_float(Prim prim) { return has(prim, PrimInfo::kTakesFloat); }
constexpr bool gives_float(Prim prim) { return has(prim, PrimInfo::kGivesFloat); }
constexpr bool is_float(Prim prim) { return has(prim, PrimInfo::kFloat); }
constexpr bool is_commutative(Prim prim) { return has(prim, PrimInfo::kCommutes); }
constexpr bool moves_bits(Prim prim) { return has(prim, PrimInfo::kMovesBits); }
constexpr bool is_field_operation(Prim prim) { return has(prim, PrimInfo::kField); }
constexpr bool rounds(Prim prim) { return has(prim, PrimInfo::kRounds); }
constexpr bool picks(Prim prim) { return has(prim, PrimInfo::kPicks); }
constexpr bool is_approximate(Prim prim) { return has(prim, PrimInfo::kApproximate); }
constexpr bool is_opaque(Prim prim) { return has(prim, PrimInfo::kOpaque); }
// Permissions apply to it.
constexpr bool is_float_arithmetic(Prim prim) { return is_float(prim) && !moves_bits(prim); }
constexpr bool is_float_comparison(Prim prim) { return takes_float(prim) && has(prim, PrimInfo::kCompares); }

// Whether RoundingModeRTZ decides its result, and then that result.
constexpr bool follows_rounding_mode(Prim prim, int width, int source_width) {
  return rounds(prim) || (prim == Prim::kFConvert && width < source_width);
}
uint64_t compute_toward_zero(Prim prim, int width, int source_width, uint64_t a, uint64_t b, uint64_t c);

// out[i] = prim(a[i], b[i], c[i]) for `count` lanes. `width` is the result's and `source_width` is a's.
// Sources that the primitive does not take may be null.
void compute_lanes(Prim prim, int width, int source_width, size_t count, uint64_t* out, const uint64_t* a,
                   const uint64_t* b, const uint64_t* c);
uint64_t compute(Prim prim, int width, int source_width, uint64_t a, uint64_t b = 0, uint64_t c = 0);

}  // namespace lockstep
