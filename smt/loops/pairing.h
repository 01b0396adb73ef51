// Guesses which loops of the two shaders correspond, and how their phis are related, by running each for a few steps.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "smt/loops/appraisal.h"

namespace lockstep::smt {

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
