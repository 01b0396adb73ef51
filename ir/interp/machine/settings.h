// What one run of a Machine is told, and what it tells.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/interp/machine/error_bound.h"
#include "ir/interp/machine/lane_domain.h"
#include "ir/interp/machine/memory.h"
#include "ir/narrowing.h"
#include "ir/semantics/evaluate.h"

namespace lockstep::interp {

// Sees each value as it is computed, in the domain's active lanes.
class Observer {
 public:
  virtual ~Observer() = default;
  // A phi, a parameter and a call have the one source that they copy. A store's value is what it stores.
  virtual void on_value(LaneDomain& domain, const Instr& instr, std::span<const Operand> sources,
                        const Words& value) = 0;
  // Comes before on_value() for an instruction that computes.
  virtual void on_operands(LaneDomain& /*domain*/, const Instr& /*instr*/, std::span<const Words> /*sources*/) {}
  // Follows on_value() for each scalar that a lane of the workgroup reads or writes.
  virtual void on_access(const Instr& instr, const Place& place, int lane, int component) = 0;
};

struct RunSettings {
  uint64_t fuel = 0;                      // For each subgroup.
  bool follow_undefined = false;          // Branch on an undefined value, or index by it, instead of stopping.
  int choice = 0;                         // See LaneDomain::reset().
  uint8_t taken = 0;                      // See Inputs::taken.
  std::optional<AllowedChoices> allowed;  // Track bounds. The run before must have been the same one without.
  const NarrowingMap* narrowing = nullptr;
  Operations* own = nullptr;  // See Tracker.
  const Operations* other = nullptr;
  Observer* observer = nullptr;
};

// All that a run leaves outside memory.
struct Outcome {
  Stop stop;
  const Instr* stopped_at = nullptr;
  uint64_t steps = 0;   // The most that one subgroup took.
  uint64_t work = 0;    // Of all subgroups together.
  Lanes discarded = 0;  // Or demoted, or helpers from the start. Of the first subgroup.
  bool followed_undefined = false;
  std::vector<uint64_t> barriers;  // For each lane, a hash of those that it passed. Empty if no lane passed any.
  ErrorBound control;              // Of all branch conditions, indices and divisors together.
  bool touched = false;            // Some value was not firm.
};

// A scalar that a run has left for others to see.
struct Written {
  Place place;  // With a lane only for an output.
  Type type;
  int lane;
  LaneValue value;
};

}  // namespace lockstep::interp
