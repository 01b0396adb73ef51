// Runs one subgroup of a shader in lockstep, or a workgroup of them, and says what it did.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/contract.h"
#include "ir/interp/machine/inputs.h"
#include "ir/narrowing.h"
#include "ir/shader.h"
#include "ir/target.h"

namespace lockstep {

struct RunOptions {
  Target target;
  Assumptions assumptions;
  uint64_t fuel = 10'000'000;   // Instructions that each subgroup may run.
  NarrowingMap narrowing = {};  // What kTakesNarrowing narrows. See smt/precision.h.
};

enum class Ending : uint8_t {
  kFinished,
  kUndefinedBehaviour,  // An index out of bounds, a race, `unreachable`, or what Vulkan's rules add.
  kUndefinedControl,    // A branch or an address depends on an undefined value.
  kNeverEnds,           // A loop repeats its state.
  kOutOfFuel,
  kBrokenAssumption,  // An input lies outside what the options assume.
  kUnsupported,
};

// One scalar of the interface.
struct NamedValue {
  Address address;
  std::string name;      // As in "dst.lane[3].u[0]".
  int lane = kAllLanes;  // Whose input or output it is; for a buffer or image, the lane that wrote it last.
  Scalar value;
  bool undefined = false;
};

struct RunResult {
  Ending ending = Ending::kFinished;
  std::string reason;  // Unless it finished: why not, in one line.
  Location location;   // And where.
  uint64_t steps = 0;
  LaneMask discarded;              // Or demoted.
  std::vector<NamedValue> reads;   // The inputs that it read, by address.
  std::vector<NamedValue> writes;  // Outputs of the lanes that were kept, and what it left in buffers and images.
};

// `shader` must be valid, and inputs.subgroup_size a power of two from kMinLanes to kMaxLanes.
RunResult run(const Shader& shader, const Inputs& inputs, const RunOptions& options = {});

// "finished", "undefined behaviour", "out of fuel".
std::string_view to_string(Ending ending);
// "1.0 (0x3f800000)", "7", "-1 (0xffffffff)", "true".
std::string to_string(const Scalar& scalar);
// "0-2,5", or "none".
std::string lanes_to_string(const LaneMask& lanes);
std::string lanes_to_string(std::span<const int> ascending);
// A line for each write, then the discarded lanes, then the ending unless it finished.
std::string to_string(const RunResult& result);

}  // namespace lockstep
