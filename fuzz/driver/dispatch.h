// One dispatch on an open device, with all the objects that it needs made and destroyed around it.
#pragma once

#include <span>

#include "fuzz/driver/device.h"
#include "fuzz/driver/vulkan_api.h"

namespace lockstep::device {

struct Context {
  Api vk;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  VkPhysicalDeviceMemoryProperties memory{};
  bool sizes_subgroups = false;  // A pipeline may ask for its subgroup size.
};

// See Device::dispatch().
Result<> run_dispatch(const Context& context, std::span<const uint32_t> module, int subgroup_size,
                      std::span<const size_t> bindings, std::vector<Bytes>& buffers);

}  // namespace lockstep::device
