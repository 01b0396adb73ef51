// Runs two compute modules on a driver just as they are, so that a fault of import or export cannot hide a difference.
#pragma once

#include <span>
#include <string>

#include "fuzz/driver/device.h"
#include "ir/narrowing.h"
#include "ir/shader.h"

namespace lockstep::device {

// What lavapipe is asked for.
inline constexpr int kUnchangedSubgroupSize = 8;

// Empty if they agree on one workgroup, wherever the interpreter finds that `imported`, which is `before`, leaves the
// driver no choice. It is `unsupported` unless all that they use are storage buffers in set 0, and `before` is defined.
Result<std::string> difference_on_device(Device& device, const Shader& imported, std::span<const uint32_t> before,
                                         std::span<const uint32_t> after, const NarrowingMap& narrowing, uint64_t seed);

}  // namespace lockstep::device
