// How much room a type of a module takes, and what two modules must agree on to share it.
#pragma once

#include <cstdint>
#include <string>

#include "ir/source/module.h"

namespace lockstep::source {

// As an input or output.
uint64_t count_locations(const Module& module, uint32_t type);
// Of a block's member, by the module's own strides and offsets. An array of unknown length counts one element.
uint64_t count_bytes(const Module& module, Module::Subject member);
// The alignment that suits a member under any of the standard layouts.
uint64_t safe_alignment(const Module& module, uint32_t type);
// With its members' names, and without the outermost length: "{colour: f32x3, range: f32[2]}[]".
std::string describe_type(const Module& module, uint32_t type);

}  // namespace lockstep::source
