// Runs a shader: one subgroup, or all those of a workgroup, each until it has to wait at a barrier for the others.
//
// A machine is made once for a shader and run many times; what the last run left can be read from it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ir/interp/machine/settings.h"
#include "ir/interp/machine/subgroup.h"

namespace lockstep::interp {

class Machine {
 public:
  using Written = interp::Written;

  Machine(const Shader& shader, World& world, const Target& target);

  const Outcome& run(const RunSettings& settings);
  const Outcome& outcome() const { return shared_.outcome; }
  // What all its runs have cost, in about the time that one lane takes for one instruction.
  uint64_t effort() const { return effort_; }
  const Memory& memory() const { return shared_.memory; }

  // The outputs of the lanes that were kept, and the cells of buffers and images that were written.
  void collect_writes(std::vector<Written>& out);
  // Without those that the pipeline never looks at: a depth after early tests, and a vertex of no primitive.
  void collect_seen_writes(std::vector<Written>& out);
  std::optional<Written> written_at(const Place& place);
  // Whether a branch or an index that may go either way decides if this place is written.
  std::optional<ErrorBound> undecided_at(const Place& place) const { return shared_.undecided.at(place); }

 private:
  // False once all have ended.
  bool meet();

  Workgroup shared_;
  std::vector<std::unique_ptr<Subgroup>> subgroups_;
  uint64_t effort_ = 0;
  size_t running_ = 0;  // How many of them the last run had.
};

// Lanes of one workgroup; every lane, in a stage without groups.
uint64_t invocations_of(const Shader& shader);

}  // namespace lockstep::interp
