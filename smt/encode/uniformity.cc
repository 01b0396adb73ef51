#include "smt/encode/uniformity.h"

#include <algorithm>

namespace lockstep::smt {

bool Uniformity::holds(Term term) {
  const Node node = (*terms_)[term];
  if (!node.has(kHasLane)) return true;
  auto& memo = node.has(kHasState) ? passing_ : lasting_;
  if (const auto found = memo.find(term); found != memo.end()) return found->second;
  const bool uniform = compute(term, node);
  return memo[term] = uniform;
}

bool Uniformity::count_on(Term term) {
  if (!holds(term)) return false;
  counts_on_open_ |= !(*terms_)[term].is_firm();
  counts_on_state_ |= (*terms_)[term].has(kHasState);
  return true;
}

bool Uniformity::compute(Term term, const Node& node) {
  if (node.form == Form::kLane) return false;
  if (uniform_state_.contains(term)) {
    for (uint64_t id = terms_->symbol(term).loop; id != 0; id = loops_[id].parent) {
      if (!loops_[id].agrees) return false;
    }
    return true;
  }
  // A cross-lane operation's mask and operand range over all lanes, so only its index and iteration can vary.
  if (node.form == Form::kCross) return holds(node.index()) && holds(node.iteration());
  return std::ranges::all_of(node.args, [&](Term arg) { return holds(arg); });
}

bool Uniformity::is_within(uint64_t inner, uint64_t outer) const {
  // One that has not been entered yet may turn out to.
  while (inner != 0 && inner != outer && loops_.contains(inner)) inner = loops_.at(inner).parent;
  return inner != 0;
}

bool Uniformity::varies_by_subgroup(Term term) const {
  Cone cone(*terms_);
  cone.add(term);
  return (*terms_)[term].has(kHasCross) || std::ranges::any_of(cone.members(), [&](Term part) {
           return (*terms_)[part].form == Form::kCall && terms_->symbol(part).space == "in.SubgroupId";
         });
}

bool Uniformity::holds_in_workgroup(Term term) const {
  Cone cone(*terms_);
  cone.add(term);
  return !varies_by_subgroup(term) && std::ranges::all_of(cone.members(), [&](Term part) {
    const Node node = (*terms_)[part];
    if (node.form == Form::kCall && terms_->symbol(part).role == Symbol::Role::kIteration)
      return std::ranges::contains(open_, terms_->symbol(part).loop);
    return !std::ranges::contains(node.args, terms_->lane());
  });
}

void Uniformity::enter(uint64_t loop) {
  loops_[loop] = {.parent = open_.empty() ? 0 : open_.back()};
  open_.push_back(loop);
  passing_.clear();
}

void Uniformity::leave(bool lanes_leave_together) {
  loops_[open_.back()].agrees = lanes_leave_together;
  open_.pop_back();
  passing_.clear();
}

void Uniformity::set_state(Term symbol, bool uniform) {
  if (uniform) {
    uniform_state_.insert(symbol);
  } else {
    uniform_state_.erase(symbol);
  }
  passing_.clear();
}

}  // namespace lockstep::smt
