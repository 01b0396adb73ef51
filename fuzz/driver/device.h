// A Vulkan device that runs one compute workgroup, or a few fragments. The loader is opened at run time, so nothing
// else needs Vulkan. The driver runs in a process of its own.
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
  std::string driver = {};    // Its name and version.
  std::string features = {};  // Those of features.h that it has, with a blank on either side of each.
};

inline constexpr std::string_view kCrashed = "the Vulkan driver crashed";
inline constexpr std::string_view kNoAnswer = "the Vulkan driver gave no answer";

using Bytes = std::vector<uint8_t>;
// The buffers of one run, which it may change.
using Memory = std::vector<Bytes>;

// A fragment shader covers a square of this many pixels a side. Each has four 32-bit channels for each output.
inline constexpr uint32_t kFrameSide = 4;
inline constexpr uint32_t kPixelBytes = 16;

// What one buffer of the memory is to the shader.
struct Binding {
  enum class Kind : uint32_t { kStorage, kUniform, kPush, kFloatOutput, kIntOutput, kUintOutput };

  Kind kind = Kind::kStorage;
  uint32_t set = 0;
  uint32_t number = 0;  // Its binding, or its location.
  uint32_t buffer = 0;

  bool is_output() const { return kind >= Kind::kFloatOutput; }
};

struct Job {
  std::vector<uint32_t> module;
  std::string entry = "main";
  // If there is one, `module` is a fragment shader. Its `main` makes a triangle that covers the frame.
  std::vector<uint32_t> vertex_module = {};
  int subgroup_size = 0;  // Of a compute shader.
  bool fills_subgroups = true;
  std::vector<Binding> bindings = {};

  bool draws() const { return !vertex_module.empty(); }
};

class Device {
 public:
  static constexpr double kDefaultSeconds = 60;

  // Takes the first device whose name contains $LOCKSTEP_DEVICE, or else a GPU if there is one. lavapipe is asked for
  // subgroups of `wanted_size`, which it can give from 4 to 16; 0 leaves it as its users have it.
  static Result<std::unique_ptr<Device>> open(int wanted_size, double patience_seconds = kDefaultSeconds);
  virtual ~Device() = default;

  virtual const Properties& properties() const = 0;
  // Compiles it once, and runs it on each memory. They all have buffers of the same sizes.
  virtual Result<> run(const Job& job, std::span<Memory> runs) = 0;
  // Runs the entry point "main". Binding i of set 0 is the storage buffer buffers[bindings[i]].
  Result<> dispatch(std::span<const uint32_t> module, int subgroup_size, std::span<const size_t> bindings,
                    Memory& buffers);
};

}  // namespace lockstep::device
