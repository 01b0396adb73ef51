// What a module needs of a device beyond Vulkan 1.1, after the appendix "Vulkan Environment for SPIR-V".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/programs/assembly/listing.h"

namespace lockstep::device {

struct Feature {
  // Vulkan's name for it. For a capability that the table lacks, "the capability X", which no device is taken to have.
  std::string name;
  std::string_view amber = {};      // What DEVICE_FEATURE calls it, if Amber knows it.
  std::string_view extension = {};  // That brings it to Vulkan 1.1.
};

std::vector<Feature> features_of(const fuzz::assembly::Listing& module);

}  // namespace lockstep::device
