// What a process keeps from one input to the next while it tests someone else's compiler or driver.
#pragma once

#include <memory>
#include <optional>

#include "fuzz/compiler/own_coverage.h"
#include "fuzz/compiler/sequence.h"
#include "fuzz/driver/device.h"
#include "support/program.h"

namespace lockstep::fuzz {

// No hang is suspected before this.
inline constexpr double kLeastPatienceSeconds = 3;

// Each part is made when it is first needed.
struct Equipment {
  ProgramRunner runner;
  std::optional<Sequence> sequence;
  std::optional<OwnCoverage> coverage;
  std::unique_ptr<device::Device> device;
  // After this long a hang is suspected. Only a finding's last replay waits for the whole time limit.
  double patience_seconds = 0;
};

}  // namespace lockstep::fuzz
