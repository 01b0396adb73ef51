// The Device that calls the driver in this very process.
#pragma once

#include "fuzz/driver/device.h"

namespace lockstep::device {

// Sets lavapipe's environment variable, which that reads once in each process.
Result<std::unique_ptr<Device>> open_vulkan_device(int wanted_size);

}  // namespace lockstep::device
