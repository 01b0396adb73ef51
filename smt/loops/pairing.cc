// Nothing here bears on soundness: a pairing is only a guess, which smt/refine/goals.h turns into goals. A wrong one
// fails there, and the next is tried.
#include "smt/loops/pairing.h"

#include <array>

namespace lockstep::smt {

PairingGuesser::PairingGuesser(Terms& terms, const Encoding& before, const Encoding& after) {
  Appraisal appraisal(terms, before, after);
  // In order, and under paired parents. BEFORE may have loops that AFTER has dropped, but not the other way round.
  std::map<uint64_t, uint64_t> parents = {{0, 0}};
  size_t next = 0;
  for (size_t a = 0; a < after.loops.size(); ++a) {
    const size_t still_needed = after.loops.size() - a - 1;
    std::optional<LoopPair> best;
    for (size_t b = next; b < before.loops.size() && (b == next || b + still_needed < before.loops.size()); ++b) {
      const auto parent = parents.find(after.loops[a].parent);
      if (parent == parents.end() || before.loops[b].parent != parent->second) continue;
      LoopPair pair = appraisal.of(b, a);
      if (!best || pair.score > best->score) best = std::move(pair);
    }
    if (!best) return;
    next = before.find_loop(best->before) - before.loops.data() + 1;
    parents[best->after] = best->before;
    pairs_.push_back(std::move(*best));
  }
}

void PairingGuesser::choose_links(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links) {
  std::map<size_t, Link> by_after;
  std::map<size_t, Link> by_before;
  // One to one where that is nearly as good, since slots that agreed in the trace may still differ.
  std::map<size_t, int> best;
  for (const bool may_share : {false, true}) {
    for (const Offer& offer : pair.offers) {
      const Link& link = offer.link;
      if (link.relation.kind == Relation::Kind::kSameArray || refuted.contains(link) ||
          by_after.contains(link.after_slot))
        continue;
      const int top = best.try_emplace(link.after_slot, offer.score).first->second;
      if (link.relation.kind == Relation::Kind::kAffine) {
        by_after.emplace(link.after_slot, link);
        continue;
      }
      const auto taken = by_before.find(link.before_slot);
      if (!may_share && (taken != by_before.end() || offer.score < top - kNearlyAsGood)) continue;
      if (taken != by_before.end() && (!offer.may_share || taken->second.relation.gives_before)) continue;
      by_after.emplace(link.after_slot, link);
      by_before.emplace(link.before_slot, link);
    }
  }
  for (const auto& [slot, link] : by_after) links.push_back(link);
  for (const auto& [first, second] : pair.twins) {
    const auto linked = by_before.find(first);
    if (linked == by_before.end() || linked->second.twin_of || by_before.contains(second)) continue;
    Link link = linked->second;
    link.before_slot = second;
    link.twin_of = first;
    if (refuted.contains(link) || (link.relation.kind != Relation::Kind::kEqual && !link.relation.gives_before))
      continue;
    by_before.emplace(second, link);
    links.push_back(link);
  }
}

// One to one: two arrays of AFTER that may each be BEFORE's need not be equal.
void PairingGuesser::choose_arrays(const LoopPair& pair, const std::set<Link>& refuted, std::vector<Link>& links) {
  std::array<std::set<size_t>, 2> taken;
  for (const Offer& offer : pair.offers) {
    const Link& link = offer.link;
    if (link.relation.kind != Relation::Kind::kSameArray || refuted.contains(link) ||
        taken[0].contains(link.before_slot) || !taken[1].insert(link.after_slot).second)
      continue;
    taken[0].insert(link.before_slot);
    links.push_back(link);
  }
}

Pairing PairingGuesser::guess(const std::set<Link>& refuted) const {
  Pairing pairing;
  for (const LoopPair& pair : pairs_) {
    pairing.partners[pair.after] = pair.before;
    choose_links(pair, refuted, pairing.links);
    choose_arrays(pair, refuted, pairing.links);
  }
  return pairing;
}

}  // namespace lockstep::smt
