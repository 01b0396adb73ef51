// Everything that one run of a shader depends on. It names no variable, so it serves any shader with that interface.
#pragma once

#include <bitset>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/type.h"

namespace lockstep {

using LaneMask = std::bitset<kMaxLanes>;

inline constexpr int kAllLanes = -1;

// A place in the interface.
struct Address {
  std::string space;     // Variable::space().
  uint64_t offset = 0;   // In bytes.
  int lane = kAllLanes;  // For inputs and outputs. A value given for one lane overrides one given for all.
  auto operator<=>(const Address&) const = default;
};

struct Scalar {
  Type type;
  uint64_t bits = 0;
  bool operator==(const Scalar&) const = default;
};

// What memory holds where no value is given: a function of the seed, the address and the type first read there.
enum class Fill : uint8_t {
  kZero,
  kSmall,    // Integers below 8, and floats that are small multiples of 1/4.
  kTypical,  // Integers below 256, and floats of moderate size with full significands.
  kSpecial,  // Mostly edge cases: signed zeros, Inf, NaN, denormals, 2049, INT_MIN, all ones, 1, 0.1.
  kRandom,   // Any bits.
  kMixed,    // One of the above for each address.
};

struct Inputs {
  int subgroup_size = 8;
  LaneMask active = 0xff;
  std::map<Address, Scalar> values;
  // Lengths of run-time arrays, by space and the offset of their descriptor (0 without a descriptor array).
  std::map<Address, uint32_t> lengths;
  uint32_t default_length = 1024;
  // Invocation ids that are not given are consistent with each other and differ between lanes, whatever the fill.
  Fill fill = Fill::kZero;
  uint64_t seed = 0;
  // Values that the fill also draws on, unless it is kZero.
  std::vector<Scalar> palette;
  // Texels are a hash of the request and this seed.
  uint64_t texel_seed = 0;
  // Round a request's floats to a grid first, so that a coordinate which may round differently still has one texel.
  bool texel_grid = false;
  // All aliased buffers are one buffer.
  bool buffers_overlap = false;
};

}  // namespace lockstep
