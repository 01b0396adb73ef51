// What a GPU offers: which rewrites apply to it, and how its sampler reads a message.
#pragma once

#include <string>
#include <string_view>

#include "ir/type.h"
#include "support/result.h"

namespace lockstep {

struct Target {
  std::string name = "generic";
  int max_subgroup_size = kMaxLanes;
  int ballot_bits = 32;
  int ballot_components = 4;
  bool has_mbcnt = false;

  bool wide_cube_coordinates = false;  // opt_sampler (a)
  bool pack_samples = false;           // (b), for samples
  bool pack_gathers = false;           // (b), for gathers
  bool mlod_in_ai = false;             // (c)
  bool keep_mlod_slot = false;         // (c)'s workaround on sample_b
  bool has_sample_mlod = false;        // (d)
  bool has_ld_l = false;               // (e)
  bool driver_allows_ld_l = true;      // (e); a shader opts out with the attribute `no_ld_l`

  bool operator==(const Target&) const = default;
};

// A preset with any switches changed: "xe2", or "dg2(mlod_in_ai=false,max_subgroup_size=32)".
Result<Target> parse_target(std::string_view text);
// The text that parse_target() reads back.
std::string to_string(const Target& target);

}  // namespace lockstep
