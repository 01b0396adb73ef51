// What a pipeline can give a shader as its inputs, by Vulkan's "Built-In Variables".
#pragma once

#include <optional>

#include "ir/interp/machine/world.h"

namespace lockstep::interp {

// The value of a built-in that follows from the lane and from other inputs, if `place` is one.
std::optional<uint64_t> derived_builtin(World& world, const Place& place);

// `wanted`, or a value like it that lies in its built-in's range and agrees with the other inputs and lanes.
uint64_t possible_input(World& world, const Place& place, Type type, uint64_t wanted);

}  // namespace lockstep::interp
