// A Vulkan device that runs one compute workgroup. The loader is opened at run time, so nothing else needs Vulkan.
// The driver runs in a process of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep::device {

struct Properties {
  std::string name;
  int min_subgroup_size = 0;
  int max_subgroup_size = 0;
  bool maximal_reconvergence = false;
};

inline constexpr std::string_view kCrashed = "the Vulkan driver crashed";

using Bytes = std::vector<uint8_t>;

class Device {
 public:
  // Takes the first device whose name contains $LOCKSTEP_DEVICE, or else a GPU if there is one. lavapipe is asked for
  // subgroups of `wanted_size`, which it can give from 4 to 16.
  static Result<std::unique_ptr<Device>> open(int wanted_size);
  virtual ~Device() = default;

  virtual const Properties& properties() const = 0;
  // Runs the entry point "main". Binding i of set 0 is the storage buffer buffers[bindings[i]], which it may change.
  virtual Result<> dispatch(std::span<const uint32_t> module, int subgroup_size, std::span<const size_t> bindings,
                            std::vector<Bytes>& buffers) = 0;
};

}  // namespace lockstep::device
