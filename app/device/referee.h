// A Vulkan driver as the independent check on the interpreter, and so on the one definition of the opcodes.
#pragma once

#include <string>
#include <vector>

#include "fuzz/driver/device.h"
#include "ir/interp/compare/compare.h"
#include "ir/interp/machine/run.h"

namespace lockstep::device {

struct DeviceRun {
  // The writes are the device's, and the rest is the interpreter's. Unless that finished, the device did not run.
  RunResult result;
  int compared = 0;  // Writes for which the interpreter has a value, or a bound, to hold the device to.
  // Those outside what Vulkan allows: `before` is the interpreter's value, and `after` the device's.
  std::vector<Observation> disagreements;
};

// What the device cannot run is `unsupported`: another stage than compute, textures, a subgroup size that it lacks.
Result<DeviceRun> run_on_device(Device& device, const Shader& shader, const Inputs& inputs,
                                const RunOptions& options = {});

struct Confirmation {
  bool confirmed = false;  // The two shaders differ on the device too, in a place where the counterexample says so.
  int subgroup_size = 0;   // Not the counterexample's, if the device lacks that and the difference stays.
  std::vector<Observation> results;  // The device's, in the places of the counterexample's differences.
};

Result<Confirmation> confirm_on_device(Device& device, const Shader& before, const Shader& after,
                                       const Counterexample& counterexample, const CompareOptions& options);

}  // namespace lockstep::device
