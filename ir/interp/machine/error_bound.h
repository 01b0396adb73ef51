// How far a value may lie from the one that was computed, given the choices that its shader leaves to a compiler.
//
// The bounds are generous on purpose. One that is too wide costs a counterexample; one too narrow invents one.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>

#include "ir/narrowing.h"
#include "ir/semantics/domain.h"

namespace lockstep::interp {

enum class Level : uint8_t {
  kFirm,      // No choice had a part in it.
  kTouched,   // Some choice had, even if `error` is 0.
  kNarrowed,  // 16-bit arithmetic had; merely holding a value in 16 bits only touches it.
  kAnything,
};

// The choice that an error bound comes from.
enum class Choice : uint8_t {
  kNone,
  kRounding,
  kApproximation,
  kReductionOrder,
  kSpecials,
  kDenormals,
  kNarrowing,
  kNanBits,
  kEitherOperand,
  kDerivative,
  kAtomicOrder,
  kReconvergence,
  kUnspecified,
  kRequest,
  kFormat,
};
// Completes "the difference rests on ...".
std::string_view describe(Choice choice);

// Differences and ties are judged against this multiple of an error bound.
inline constexpr double kSlack = 4;

struct ErrorBound {
  double error = 0;  // Only of a finite float. A bit cast keeps it.
  Level level = Level::kFirm;
  Choice why = Choice::kNone;
  bool any_nan : 1 = false;        // A NaN that stands for all of them.
  bool any_sign : 1 = false;       // A zero that stands for both.
  bool nan_bits : 1 = false;       // Computed from the bits of such a NaN.
  bool has_cancelled : 1 = false;  // A zero without error, for which terms up to 1 have cancelled.
  uint32_t line = 0;               // Where it became anything, if it did and that is known.
  uint64_t origin = 0;             // A hash of the float operations that gave it, signs aside; 0 if none did.

  bool is_anything() const { return level == Level::kAnything; }
  bool is_plain() const { return level == Level::kFirm && origin == 0 && !any_nan && !any_sign && !nan_bits; }
  bool has_one_pattern() const { return !is_anything() && error == 0 && !any_nan && !any_sign; }
  void raise(Level to, Choice choice);
  // Notes that `other` had a part in this value, without taking over its error.
  void follow(const ErrorBound& other);
  // The same, where this value depends on every bit of the other.
  void follow_bits(const ErrorBound& other);
};

struct Tracked {
  uint64_t bits = 0;
  ErrorBound bound;
};

// Whether `actual` is among the results that `value` stands for.
bool allows(const Tracked& value, int width, uint64_t actual);

using PrimSet = std::bitset<kPrimTable.size()>;

// What one run has computed, for the run of the other shader to look up.
struct Operations {
  struct Uses {
    uint32_t all = 0;
    bool may_narrow = false;  // One of them may see its operands in 16 bits.
  };
  std::unordered_map<uint64_t, Uses> keys;
  std::array<uint32_t, kPrimTable.size()> counts{};  // Of distinct keys.
};

// The choices that count in one run.
struct AllowedChoices {
  bool algebraic = false;
  bool precision = false;
  int denormals = 0;  // The widths at which they may be flushed.
  bool reduction_order = false;
  bool reconvergence = false;
  bool vulkan_accuracy = false;      // Division, square roots, fma and conversions are only as exact as Vulkan asks.
  int conversions = 0;               // The widths to which a conversion of a constant may be folded either way.
  bool unflushed_operands = false;   // kFlush binds only the result.
  bool rearranges_specials = false;  // Regrouping may cancel an Inf, a NaN or the sign of a zero that is preserved.
  bool derivatives = true;           // One that is neither fine nor coarse may be either.
  bool requests = false;             // A texel or an interpolated input may be asked for in another way.
  PrimSet exact_functions = {};      // Approximate primitives that are the C library's, up to rounding.
  // For AFTER, whose own rounding has to be told apart from a fault:
  bool all_round = false;       // Every operation may round, whatever it permits; but a sure Inf or NaN stands.
  bool half_as_single = false;  // 16-bit operations are only given the error of 32-bit ones.
};

class Tracker {
 public:
  AllowedChoices allowed;
  Operations* own = nullptr;          // Filled in, if given.
  const Operations* other = nullptr;  // Those of the other shader's run on the same inputs.

  // Notes an operation, and says whether the other run has it too.
  bool is_shared(uint64_t key, Prim prim = Prim::kIte, bool may_narrow = false) const;

  // `same` says that the first two sources are one value.
  ErrorBound of_primitive(Prim prim, int width, int source_width, Permissions permissions,
                          const std::array<Tracked, 3>& sources, bool same, uint64_t result);
  // Adds what another order of a float reduction could change.
  void reorder(Op reduction, int width, Permissions permissions, std::span<const Tracked> terms, Tracked& result) const;
  // Adds what holding a 32-bit value in 16 bits could change.
  static void narrow(Tracked& value, bool is_float, Narrowing narrowing);
};

}  // namespace lockstep::interp
