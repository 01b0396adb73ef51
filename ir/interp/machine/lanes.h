// Sets of lanes as one integer, which the interpreter's inner loops handle faster than a LaneMask.
#pragma once

#include <bit>
#include <cstdint>

#include "ir/interp/machine/inputs.h"

namespace lockstep::interp {

using Lanes = __uint128_t;

constexpr Lanes only(int lane) { return Lanes{1} << lane; }
constexpr Lanes first_lanes(int count) { return count >= kMaxLanes ? ~Lanes{0} : only(count) - 1; }
constexpr bool has(Lanes lanes, int lane) { return ((lanes >> lane) & 1) != 0; }
// `lanes` must not be empty.
constexpr int lowest(Lanes lanes) { return std::countr_zero(lanes); }
constexpr int highest(Lanes lanes) { return kMaxLanes - 1 - std::countl_zero(lanes); }

inline LaneMask to_mask(Lanes lanes) {
  return LaneMask(static_cast<uint64_t>(lanes >> 64)) << 64 | LaneMask(static_cast<uint64_t>(lanes));
}
inline Lanes to_lanes(const LaneMask& mask) {
  return Lanes{(mask >> 64).to_ullong()} << 64 | (mask & LaneMask(~uint64_t{0})).to_ullong();
}

// for (const int lane : Each(lanes)), in ascending order.
class Each {
 public:
  explicit Each(Lanes lanes) : rest_(lanes) {}
  Each begin() const { return *this; }
  static Each end() { return Each(0); }
  int operator*() const { return lowest(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const Each&) const = default;

 private:
  Lanes rest_;
};

}  // namespace lockstep::interp
