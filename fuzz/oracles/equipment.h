// What a process keeps from one input to the next while it tests someone else's compiler or driver.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/compiler/own_coverage.h"
#include "fuzz/compiler/patience.h"
#include "fuzz/compiler/sequence.h"
#include "fuzz/driver/device.h"
#include "support/program.h"

namespace lockstep::fuzz {

// Each part is made when it is first needed.
struct Equipment {
  ProgramRunner runner;
  std::optional<Sequence> sequence;
  std::optional<OwnCoverage> coverage;
  std::unique_ptr<device::Device> device;
  std::optional<Patience> patience;
  // The flags up to the one that was last to blame. It is the first suspect of the next failure.
  std::vector<std::string> last_blamed;
};

}  // namespace lockstep::fuzz
