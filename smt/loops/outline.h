// Hashes that tell the parts of a loop's state apart by how they are computed, whatever their names and order.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

// In the first round all state looks alike. In each later one, a slot looks like its first and next values did in the
// round before. Slots that a compiler left alone agree in every round, and those near a change in the first few.
class Outlines {
 public:
  static constexpr int kRounds = 4;

  Outlines(const Terms& terms, const Encoding& encoding);

  uint64_t of(Term term, int round);
  uint64_t of(const LoopSlot& slot, int round);
  // Of what the loop's body writes there.
  uint64_t of(const LoopSummary& loop, const Space& array, int round);

 private:
  const Terms& terms_;
  const Encoding& encoding_;
  std::unordered_map<Term, const LoopSlot*> slots_;
  std::array<std::unordered_map<Term, uint64_t>, kRounds> hashes_;
};

}  // namespace lockstep::smt
