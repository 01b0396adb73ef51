// Which terms are the same in all lanes that run together, read off the terms themselves.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "smt/terms/terms.h"

namespace lockstep::smt {

class Uniformity {
 public:
  explicit Uniformity(const Terms& terms) : terms_(&terms) {}

  // Where the encoder stands now: within the loops that have been entered and not left.
  bool holds(Term term);

  // Whether it is also the same in the other subgroups, when they are in the same iterations.
  bool holds_in_workgroup(Term term) const;
  // Whether one subgroup may plainly have another value than the next.
  bool varies_by_subgroup(Term term) const;
  // Whether `inner` is the loop `outer`, or lies within it.
  bool is_within(uint64_t inner, uint64_t outer) const;

  void enter(uint64_t loop);
  // After a loop that lanes leave at different times, nothing that depends on its iteration is uniform.
  void leave(bool lanes_leave_together);
  // Whether the lanes in one iteration agree on this part of their loop's state.
  void set_state(Term symbol, bool uniform);

 private:
  struct Loop {
    uint64_t parent = 0;
    bool agrees = true;  // Lanes are in the same iteration of it, or left it in the same one.
  };

  bool compute(Term term, const Node& node);

  const Terms* terms_;
  std::unordered_map<uint64_t, Loop> loops_;
  std::vector<uint64_t> open_;
  std::unordered_set<Term> uniform_state_;
  std::unordered_map<Term, bool> lasting_;  // Of terms without loop state.
  std::unordered_map<Term, bool> passing_;
};

}  // namespace lockstep::smt
