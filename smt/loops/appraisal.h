// Weighs the evidence that a loop of AFTER is one of BEFORE's, and that their slots are related.
#pragma once

#include <memory>
#include <vector>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

// An offer that keeps the links one to one wins over one that is better by no more than this.
inline constexpr int kNearlyAsGood = 10;

struct Offer {
  int score;
  Link link;
  // If BEFORE's slot has just one value, two of AFTER's that it admits are equal.
  bool may_share;
};

struct LoopPair {
  uint64_t before;
  uint64_t after;
  int score = 0;
  bool is_in_step = true;          // In the trace the two go on alike, and each slot of AFTER follows from BEFORE's.
  std::vector<Offer> offers = {};  // Best first.
  std::vector<std::pair<size_t, size_t>> twins = {};  // Slots of BEFORE that always agreed; the earlier one first.
};

class Appraisal {
 public:
  // The encodings were made without a pairing.
  Appraisal(Terms& terms, const Encoding& before, const Encoding& after);
  ~Appraisal();
  Appraisal(const Appraisal&) = delete;
  Appraisal& operator=(const Appraisal&) = delete;

  // By their places in the encodings' `loops`.
  LoopPair of(size_t before_loop, size_t after_loop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::smt
