// What `run --device` and `check --device` do with a Vulkan driver, and how they show it.
#pragma once

#include <string>

#include "app/report/json.h"
#include "ir/interp/compare/compare.h"
#include "ir/interp/machine/run.h"
#include "smt/check.h"

namespace lockstep::cli {

struct DeviceReport {
  std::string text;
  report::Json json = report::Json::object();
  RunResult result;        // Of a run.
  bool disagrees = false;  // The device and the interpreter do.
};

Result<DeviceReport> report_device_run(const Shader& shader, const Inputs& inputs, const RunOptions& options);
// Never fails, since the verdict stands without a device: the report says why there is no answer.
DeviceReport report_confirmation(const Shader& before, const Shader& after, const Counterexample& counterexample,
                                 const smt::CheckOptions& check);

}  // namespace lockstep::cli
