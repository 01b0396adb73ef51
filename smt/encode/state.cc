// The state on which a loop's arbitrary iteration runs: what is guessed of it, and what the other shader's gives it.
#include <algorithm>

#include "smt/encode/encoder.h"
#include "smt/terms/rules.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Guess = LoopPlan::Guess;
using Kind = Relation::Kind;

constexpr size_t kMaxCarriedCells = 1024;

bool is_fixed(const Footprint& footprint) {
  return footprint.size() <= kMaxCarriedCells && std::ranges::all_of(footprint, [](const Place& place) {
           return !std::ranges::contains(place.indices, kNoTerm, &Place::Index::value);
         });
}

}  // namespace

Term state_symbol(Terms& terms, uint64_t loop, const std::string& slot, Type type, Symbol::Role role) {
  const Term lane = terms.lane();
  const Term symbol = terms.call({cat("loop.", hex(loop), '.', slot), role, "", loop}, type.bits, {&lane, 1});
  terms.set_type(symbol, type);
  return symbol;
}

Term Relation::apply(Terms& terms, Term value, Term where) const {
  const auto saturate = [&](Term x) {
    return terms.apply(Prim::kFSat, terms.width(x), x, kNoTerm, kNoTerm, permissions);
  };
  switch (kind) {
    case Kind::kEqual:
      return value;
    case Kind::kSaturated:
      return saturate(value);
    case Kind::kFlushSaturated:
      return terms.op(Prim::kFFlush, saturate(terms.op(Prim::kFFlush, value)));
    case Kind::kMaybeSaturated:
      return terms.ite(where, saturate(value), value);
    case Kind::kNegated:
      return terms.op(Prim::kFNeg, value);
    case Kind::kInverted:
      return terms.op(Prim::kNot, value);
    case Kind::kWidened:
      return terms.apply(Prim::kFConvert, 32, value);
    case Kind::kSignExtended:
      return terms.apply(Prim::kSExt, 32, value);
    case Kind::kZeroExtended:
      return terms.apply(Prim::kZExt, 32, value);
    case Kind::kAffine:
    case Kind::kSameArray:
      break;
  }
  std::unreachable();
}

bool fits(const Link& link, const LoopSummary& before, const LoopSummary& after) {
  if (link.relation.kind != Kind::kSameArray)
    return link.before_slot < before.slots.size() && link.after_slot < after.slots.size();
  return link.before_slot < before.arrays.size() && link.after_slot < after.arrays.size() &&
         before.arrays[link.before_slot].width == after.arrays[link.after_slot].width;
}

Term affine_value(Terms& terms, const Link& link, const LoopSummary& before, const LoopSummary& after,
                  Term LoopSlot::* when) {
  Term sum = after.slots[link.after_slot].first;
  bool is_firm = terms[sum].is_firm();
  const auto add = [&](const LoopSlot& slot, uint64_t scale) {
    is_firm &= terms[slot.first].is_firm() && terms[slot.*when].is_firm();
    const Term moved = terms.op(Prim::kSub, slot.*when, slot.first);
    sum = terms.op(Prim::kAdd, sum, terms.op(Prim::kMul, moved, terms.constant(slot.type.bits, scale)));
  };
  add(before.slots[link.before_slot], link.relation.scale);
  if (const auto& addend = link.relation.addend)
    add((addend->is_of_after ? after : before).slots[addend->slot], addend->scale);
  return is_firm ? sum : kNoTerm;
}

// AFTER may replace an undefined value by one that differs between lanes, and it shares BEFORE's unknowns.
bool Encoder::is_uniform_state(Term value) { return !terms_[value].has(kHasChoice) && out_.uniformity.holds(value); }

// Cells of locals at constant addresses are what a compiler makes phis of.
bool Encoder::is_carried(const Space& space, const Footprint& footprint) const {
  const auto is_constant = [](const Place& place) { return place.indices.empty(); };
  return space != helper_space() && is_fixed(footprint) &&
         (options_.carries_fixed_cells || (space.is_local() && std::ranges::all_of(footprint, is_constant)));
}

// What a cell's slot has on the current path. One whose space has turned out not to be carried stands for nothing.
Term Encoder::cell_value(const LoopPlan& plan, const LoopPlan::Cell& cell) {
  if (!is_carried(cell.space, plan.writes.at(cell.space))) return terms_.constant(cell.type.bits, 0);
  return cell.is_flag ? out_.memory.written(cell.space, cell.place, lanes_.path, out_.memory.now())
                      : read_cell(cell.space, cell.place, cell.type);
}

// The first `phis` slots are there already.
void Encoder::bind_state(LoopSummary& summary, LoopPlan& plan, size_t phis, std::span<const Term> steps) {
  summary.slots.resize(phis);
  for (const LoopPlan::Cell& cell : plan.cells) {
    const std::string name = cell.space.is_local() ? "" : cat(cell.space.name, '+', cell.place.offset);
    summary.slots.push_back({.type = cell.type, .name = cell.is_flag ? "" : name, .first = cell_value(plan, cell)});
  }
  plan.slots.resize(summary.slots.size(), {options_.guess_constants ? Guess::kConstant : Guess::kAnything});
  const std::vector<const Link*> links = links_into(summary, false);
  for (size_t i = 0; i < summary.slots.size(); ++i) {
    plan.slots[i].uniform &= is_uniform_state(summary.slots[i].first);
    bind_slot(summary, i, plan.slots[i], links[i], i < steps.size() ? steps[i] : kNoTerm);
  }
  bind_memory(summary, plan, phis);
}

// Earlier iterations have written only within the footprints. If those are a few cells at fixed addresses, their slots
// say what they hold; two that are one cell then agree. Otherwise the contents are unknown.
void Encoder::bind_memory(LoopSummary& summary, const LoopPlan& plan, size_t phis) {
  for (size_t i = 0; i < plan.cells.size(); ++i) {
    const LoopPlan::Cell& cell = plan.cells[i];
    if (cell.is_flag || !is_carried(cell.space, plan.writes.at(cell.space))) continue;
    out_.memory.carry(cell.space, summary.entered, cell.place, summary.slots[phis + i].value,
                      cell.space.is_shared() ? summary.slots[phis + i + 1].value : kTrue);
  }
  summary.spaces.clear();
  summary.arrays.clear();
  for (const auto& [space, footprint] : plan.writes) {
    if (is_carried(space, footprint)) continue;
    if (space.is_local()) summary.arrays.push_back(space);
    if (!space.is_local()) summary.spaces.insert(space);
  }
  const std::string version = cat("loop.", hex(summary.id));
  for (const Space& space : summary.spaces)
    out_.memory.reset(space, summary.entered, version, summary.id, plan.writes.at(space));
  const std::vector<const Link*> links = links_into(summary, true);
  for (size_t i = 0; i < summary.arrays.size(); ++i) {
    const Space* like = links[i] != nullptr ? &before_->find_loop(summary.id)->arrays[links[i]->before_slot] : nullptr;
    out_.memory.reset(summary.arrays[i], summary.entered, version, summary.id, plan.writes.at(summary.arrays[i]), like);
  }
}

// The last iteration does not repeat, so what a cell is left with is as simple as a phi's value on the way out.
void Encoder::settle_cells(const LoopSummary& summary) {
  const LoopPlan& plan = subject_.plans[summary.key];
  const Term leaves = terms_.both(summary.entered, terms_.negate(summary.repeats));
  const Memory::Time end = out_.memory.now();
  for (const LoopPlan::Cell& cell : plan.cells) {
    if (cell.is_flag || !is_carried(cell.space, plan.writes.at(cell.space))) continue;
    out_.memory.carry(cell.space, summary.entered, cell.place, out_.memory.read(cell.space, cell.place, leaves, end),
                      cell.space.is_shared() ? out_.memory.written(cell.space, cell.place, leaves, end) : kTrue);
  }
}

// For each slot or each array, the first link that gives it its value, or null.
std::vector<const Link*> Encoder::links_into(const LoopSummary& summary, bool of_arrays) const {
  std::vector<const Link*> links(of_arrays ? summary.arrays.size() : summary.slots.size());
  for (const Link& link : pairing_.links) {
    if ((link.relation.kind == Kind::kSameArray) != of_arrays) continue;
    const bool gives = before_ == nullptr
                           ? link.before_loop == summary.key && (link.twin_of || link.relation.gives_before)
                           : link.after_loop == summary.key && link.before_loop == summary.id && !link.twin_of &&
                                 fits(link, *before_->find_loop(summary.id), summary);
    const size_t slot = before_ == nullptr ? link.before_slot : link.after_slot;
    if (gives && slot < links.size() && links[slot] == nullptr) links[slot] = &link;
  }
  return links;
}

void Encoder::bind_slot(LoopSummary& summary, size_t index, const LoopPlan::Slot& plan, const Link* link, Term step) {
  LoopSlot& slot = summary.slots[index];
  const auto own_symbol = [&](Type type) {
    slot.symbol = state_symbol(terms_, summary.id, cat(before_ == nullptr ? 'b' : 'a', index, '.', type.bits), type,
                               Symbol::Role::kState);
    out_.uniformity.set_state(slot.symbol, plan.uniform);
    if (!plan.defined) out_.maybe_undefined.insert(slot.symbol);
    return slot.symbol;
  };
  slot.symbol = kNoTerm;
  slot.is_guessed = link == nullptr && step == kNoTerm;
  if (link != nullptr && link->relation.kind == Kind::kAffine) {
    slot.value = affine_value(terms_, *link, *before_->find_loop(summary.id), summary, &LoopSlot::value);
    if (slot.value == kNoTerm) slot.value = slot.first;  // Its goal fails.
  } else if (link != nullptr && before_ != nullptr) {
    const LoopSlot& other = before_->find_loop(summary.id)->slots[link->before_slot];
    const Term saturated = state_symbol(terms_, summary.id, cat("saturated", index), kBool, Symbol::Role::kState);
    slot.value = link->relation.gives_before ? other.symbol : link->relation.apply(terms_, other.value, saturated);
  } else if (link != nullptr && link->twin_of) {
    slot.value = summary.slots[*link->twin_of].value;
  } else if (link != nullptr) {
    const bool widens = link->relation.widens();
    slot.value = link->relation.apply(terms_, own_symbol(widens ? slot.type.with_bits(16) : slot.type));
    if (!widens) out_.uniformity.set_state(slot.symbol, false);  // Lanes may agree only once it is saturated.
  } else if (step != kNoTerm) {
    const Term count = terms_.resize(summary.iteration, slot.type.bits);
    slot.value = terms_.op(Prim::kAdd, slot.first, terms_.op(Prim::kMul, step, count));
  } else if (plan.guess == Guess::kConstant) {
    slot.value = slot.first;
  } else {
    const Term symbol = own_symbol(slot.type);
    slot.value = plan.guess == Guess::kSaturated ? terms_.op(Prim::kFSat, symbol) : symbol;
  }
}

// Weakens the guesses that the iteration contradicts. A slot that is linked has its value from a relation that is
// proved later, but its uniformity is still guessed here.
bool Encoder::revise(const LoopSummary& summary, LoopPlan& plan) {
  bool revised = false;
  for (size_t i = 0; i < summary.slots.size(); ++i) {
    const LoopSlot& slot = summary.slots[i];
    LoopPlan::Slot& guessed = plan.slots[i];
    const bool saturated = slot.type.is_float() && is_saturated(terms_, slot.first) && is_saturated(terms_, slot.next);
    const bool constant = slot.next == terms_.given(slot.first, summary.repeats);
    if (slot.is_guessed &&
        ((guessed.guess == Guess::kConstant && !constant) || (guessed.guess == Guess::kSaturated && !saturated))) {
      guessed.guess = saturated ? Guess::kSaturated : Guess::kAnything;
      revised = true;
    }
    if (slot.symbol != kNoTerm && guessed.defined &&
        (!terms_.excludes(summary.entered, where_undefined(slot.first)) ||
         !terms_.excludes(summary.repeats, where_undefined(slot.next)))) {
      guessed.defined = false;
      revised = true;
    }
    const Term next = slot.type.is_bool() ? terms_.restrict(slot.next, summary.repeats) : slot.next;
    if (slot.symbol != kNoTerm && guessed.uniform && !is_uniform_state(next)) {
      guessed.uniform = false;
      revised = true;
    }
  }
  if (plan.stays_together && !is_uniform_state(terms_.restrict(summary.repeats, summary.entered))) {
    plan.stays_together = false;
    revised |= lanes_.has_left_out_iteration;
  }
  revised |= out_.memory.add_footprints(summary.times[0], summary.repeats, plan.writes);
  for (const auto& [space, footprint] : plan.writes) {
    out_.has_fixed_store |= !space.is_local() && is_fixed(footprint);
    for (const Place& place : is_carried(space, footprint) ? std::span(footprint) : std::span<const Place>()) {
      const auto is_same = [&](const LoopPlan::Cell& cell) { return cell.place == place && cell.space == space; };
      if (std::ranges::any_of(plan.cells, is_same)) continue;
      const auto type = stored_types_.find(space);
      plan.cells.push_back(
          {space, place, type != stored_types_.end() ? type->second : kI32.with_bits(space.width), false});
      if (space.is_shared()) plan.cells.push_back({space, place, kBool, true});
      revised = true;
    }
  }
  return revised;
}

}  // namespace lockstep::smt
