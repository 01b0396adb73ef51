// The few numbers by which `lockstep opt --stats` sums up a shader.
#pragma once

#include <cstddef>

#include "ir/shader.h"

namespace lockstep::passes {

struct Statistics {
  size_t instructions = 0;
  size_t conversions = 0;
  size_t subgroup_operations = 0;
  size_t peak_live_values = 0;  // The most in any one function.
};

Statistics statistics_of(const Shader& shader);

}  // namespace lockstep::passes
