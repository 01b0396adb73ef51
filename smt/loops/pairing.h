// Guesses which loops of the two shaders correspond, and how their phis are related, by running each for a few steps.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

class PairingGuesser {
 public:
  // The encodings were made without a pairing.
  PairingGuesser(Terms& terms, const Encoding& before, const Encoding& after);

  // The likeliest pairing that has none of the `refuted` links.
  Pairing guess(const std::set<Link>& refuted) const;

 private:
  struct Offer {
    int score;
    Link link;
    // If BEFORE's slot has just one value, two of AFTER's that it admits are equal.
    bool may_share;
  };
  struct LoopPair {
    uint64_t before;
    uint64_t after;
    std::vector<Offer> offers;                     // Best first.
    std::vector<std::pair<size_t, size_t>> twins;  // Slots of BEFORE that always agreed; the earlier one first.
  };

  static void choose_links(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links);

  std::vector<LoopPair> pairs_;
};

}  // namespace lockstep::smt
