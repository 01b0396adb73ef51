// Guesses which loops of the two shaders correspond, and how their phis are related, by running each for a few steps.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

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

class PairingGuesser {
 public:
  // The encodings were made without a pairing.
  PairingGuesser(Terms& terms, const Encoding& before, const Encoding& after);

  // The likeliest pairing that has none of the `refuted` links.
  Pairing guess(const std::set<Link>& refuted) const;
  std::span<const LoopPair> pairs() const { return pairs_; }

 private:
  static void choose_links(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links);
  static void choose_arrays(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links);

  std::vector<LoopPair> pairs_;
};

}  // namespace lockstep::smt
