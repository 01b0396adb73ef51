// A script for Amber (github.com/google/amber), which runs a shader on any Vulkan driver and checks what it wrote.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fuzz/driver/launch.h"

namespace lockstep::fuzz {

struct NamedModule {
  std::string_view name;
  std::span<const uint32_t> words;
};

// Runs each module as `job` says on the same input, and expects of each what the cells of `wrong` should have been.
std::string amber_script(const device::Job& job, std::span<const NamedModule> modules,
                         const device::Expectation& expected, std::span<const device::Disagreement> wrong);

}  // namespace lockstep::fuzz
