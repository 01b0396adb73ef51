#include "smt/encode/encoding.h"

#include <algorithm>

#include "smt/encode/encoder.h"

namespace lockstep::smt {

Encoding encode(Terms& terms, Subject& subject, const EncodeOptions& options, const Pairing& pairing,
                const Encoding* before) {
  return Encoder(terms, subject, options, pairing, before).run();
}

Term is_launched(Terms& terms, Term lane) { return terms.call({"active", Symbol::Role::kActive}, 1, {&lane, 1}); }

const LoopSummary* Encoding::find_loop(uint64_t id) const {
  const auto found = std::ranges::find(loops, id, &LoopSummary::id);
  return found == loops.end() ? nullptr : &*found;
}

Cone relevant_terms(const Terms& terms, const Encoding& encoding) {
  Cone cone(terms);
  encoding.memory.add_terms_to(cone);
  cone.add(encoding.discarded);
  for (const UndefinedBehaviour& undefined : encoding.undefined_behaviour) cone.add(undefined.condition);
  for (const Obligation& obligation : encoding.obligations) cone.add(obligation.condition);
  for (const Effect& effect : encoding.effects) {
    for (const Term arg : effect.args) cone.add(arg);
    cone.add(effect.guard);
  }
  for (size_t known = 0; known != cone.members().size();) {
    known = cone.members().size();
    for (const LoopSummary& loop : encoding.loops) {
      for (const Term term : {loop.entered, loop.repeats}) cone.add(term);
      for (const LoopSlot& slot : loop.slots) {
        if (!cone.contains(slot.symbol)) continue;
        for (const Term term : {slot.first, slot.next}) cone.add(term);
      }
    }
  }
  return cone;
}

}  // namespace lockstep::smt
