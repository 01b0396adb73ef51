// What a print's translation is told, and what it finds out beside the shader.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "ir/nir/syntax.h"
#include "ir/type.h"

namespace lockstep::nir {

// Where a result is undefined, and not what Mesa would fold it to.
struct Leeway {
  bool on_wrap = false;  // Of an operation that promises not to.
  bool on_zero_divisor = false;
};

struct Reading {
  std::span<const Print> prints;  // All that are read together.
  size_t side = 0;                // Its place among them.
  Leeway leeway = {};
  std::span<const uint64_t> constants = {};  // The patterns of all those prints' 32-bit constants.
  // One of them has load_interpolated_input. A fragment shader's load_input is then flat, and otherwise as declared.
  bool interpolates_by_intrinsic = false;
  bool peels_first_trips = false;  // See first_trip.h.
  // One has spelt out that its driver rounds these toward zero, which NIR leaves open.
  bool packs_toward_zero = false;
  bool narrows_toward_zero = false;
};

struct Uses {
  // Ways of naming memory, and intrinsics of unknown meaning. One cannot be related to another.
  std::set<std::string> forms;
  std::set<std::string> driver_values;  // Those intrinsics that have a result.
  std::set<std::string> named_blocks;   // Inputs and outputs whose locations the text loses.
  std::set<std::string> cells;          // The others, as far as they are written or their values are used.
  std::set<std::string> assumptions;
  std::set<std::string> doubts;                    // Why a difference may be none.
  std::map<std::string, size_t> texture_requests;  // How often each is made that is an unknown function.
  size_t constant_loads = 0;
  int most_lanes = kMaxLanes;
  bool has_no_wrap = false;
  bool divides = false;
};

}  // namespace lockstep::nir
