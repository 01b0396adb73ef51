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
  // The same, for a caller whose encoding will rest on the answer.
  bool count_on(Term term);
  // Whether one does, of a value that BEFORE leaves open. AFTER must then settle such values alike in all lanes.
  bool counts_on_open_value() const { return counts_on_open_ || (counts_on_state_ && has_open_state_); }
  // `term` is what some uniform state starts as or becomes, or when the lanes of a loop go on together.
  void note_state(Term term) { has_open_state_ |= !(*terms_)[term].is_firm(); }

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
  bool counts_on_open_ = false;
  bool counts_on_state_ = false;
  bool has_open_state_ = false;
};

}  // namespace lockstep::smt
