// Everything that one run of a shader depends on. It names no variable, so it serves any shader with that interface.
#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace lockstep {

using LaneMask = std::bitset<kMaxLanes>;

inline constexpr int kAllLanes = -1;
// The largest workgroup that is run whole. Its lanes are numbered on from one subgroup to the next.
inline constexpr int kMaxInvocations = 1024;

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
  kUnit,     // Integers from 1 to 8, and floats between 0 and 1, as sizes and colours are.
  kSparse,   // Floats that are mostly 0 and otherwise 1, so that values tie and stay exact. Integers below 5.
  kTiny,     // Floats far below 1, on which polynomials and hashes stay tame. Integers 1 and 2.
};

// Permissions that a run makes use of wherever the shader gives them. Without any it runs as written.
enum Taken : uint8_t {
  kTakesNarrowing = 1 << 0,  // Relaxed values are held in 16 bits.
  kTakesRewrites = 1 << 1,   // Products are fused into sums, chains regrouped, and quotients made with a reciprocal.
  kTakesFlushing = 1 << 2,   // Denormals become zero.
  kTakesSpecials = 1 << 3,   // -0 and NaN become 0, and Inf the largest number.
};
inline constexpr std::array<std::string_view, 4> kTakenNames = {"narrowing", "rewrites", "flushing", "specials"};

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

  // Every invocation of the workgroup runs, in as many subgroups as that takes, and `active` does not count.
  bool whole_workgroup = false;
  // The lanes of a fragment shader that are helpers from the start.
  LaneMask helpers = 0;
  // Sizes of buffers in bytes, keyed like `lengths`, which they override.
  std::map<Address, uint64_t> sizes = {};
  // NonUniform counts anywhere on the way to a descriptor, as on most drivers, and not only where Vulkan asks for it.
  bool lenient_non_uniform = false;
  uint8_t taken = 0;
  // Float texels vary smoothly with a request's floats, so that a small error in a coordinate stays small.
  bool texel_wave = false;
};

}  // namespace lockstep
