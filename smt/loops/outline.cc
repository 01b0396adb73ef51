#include "smt/loops/outline.h"

#include "support/random.h"

namespace lockstep::smt {

Outlines::Outlines(const Terms& terms, const Encoding& encoding) : terms_(terms), encoding_(encoding) {
  for (const LoopSummary& loop : encoding.loops) {
    for (const LoopSlot& slot : loop.slots) slots_.emplace(slot.symbol, &slot);
  }
}

uint64_t Outlines::of(Term term, int round) {
  const Node node = terms_[term];
  if (node.args.empty()) return term;
  if (const auto found = hashes_[round].find(term); found != hashes_[round].end()) return found->second;
  uint64_t hash = mix(static_cast<uint64_t>(node.form), static_cast<uint64_t>(node.prim));
  if (const auto slot = slots_.find(term); slot != slots_.end()) {
    if (round != 0) hash = of(*slot->second, round - 1);
  } else if (node.form == Form::kRelax || node.form == Form::kEither) {
    hash = of(node.plain(), round);
  } else {
    if (node.form == Form::kCall) {
      const Symbol& symbol = terms_.symbol(term);
      hash = hash_text(symbol.loop != 0 ? symbol.space : symbol.name);
    }
    for (const Term arg : node.args) hash += mix(of(arg, round));
  }
  return hashes_[round][term] = hash;
}

uint64_t Outlines::of(const LoopSlot& slot, int round) { return mix(of(slot.first, round), of(slot.next, round)); }

uint64_t Outlines::of(const LoopSummary& loop, const Space& array, int round) {
  uint64_t hash = 0;
  for (const Memory::Entry* entry : encoding_.memory.between(array, loop.times[0], loop.times[1])) {
    if (entry->value != kNoTerm) hash += mix(entry->place.offset, of(entry->value, round));
  }
  return hash;
}

}  // namespace lockstep::smt
