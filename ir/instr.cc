#include "ir/instr.h"

#include <algorithm>
#include <cassert>

namespace lockstep {
namespace {

std::vector<Instr*> phis_from(Instr* first) {
  std::vector<Instr*> phis;
  for (Instr* at = first; at != nullptr && at->is_phi(); at = at->next()) phis.push_back(at);
  return phis;
}

}  // namespace

bool Operand::is_plain() const { return *this == Operand(def); }

Operand Operand::select(const Swizzle& pick, int count) const {
  Operand result = *this;
  result.components = static_cast<uint8_t>(count);
  for (int c = 0; c < kMaxComponents; ++c) result.swizzle[c] = c < count ? swizzle[pick[c]] : static_cast<uint8_t>(c);
  return result;
}

Operand Operand::splat(int index, int count) const {
  Swizzle pick{};
  pick.fill(static_cast<uint8_t>(index));
  return select(pick, count);
}

Operand Operand::through(const Operand& inner) const {
  Operand result = inner.select(swizzle, components);
  result.abs = abs || inner.abs;
  result.neg = abs ? neg : neg != inner.neg;
  result.invert = invert != inner.invert;
  return result;
}

Bits Operand::constant_bits() const {
  assert(def->is_const());
  const int width = def->type.bits;
  Bits result{};
  for (int c = 0; c < components; ++c) {
    result[c] = def->bits[swizzle[c]];
    if (abs) result[c] &= ~sign_bit(width);
    if (neg) result[c] ^= sign_bit(width);
    if (invert) result[c] ^= low_bits(width);
  }
  return result;
}

bool Instr::is_header_phi() const { return is_phi() && target_ != nullptr && parent() == target_; }

void Instr::link_use(size_t index) {
  auto& uses = srcs_[index].def->uses_;
  use_slots_[index] = static_cast<uint32_t>(uses.size());
  uses.push_back({this, static_cast<uint32_t>(index)});
}

void Instr::unlink_use(size_t index) {
  auto& uses = srcs_[index].def->uses_;
  const uint32_t slot = use_slots_[index];
  uses[slot] = uses.back();
  uses[slot].user->use_slots_[uses[slot].index] = slot;
  uses.pop_back();
}

void Instr::set_src(size_t index, Operand operand) {
  unlink_use(index);
  srcs_[index] = operand;
  link_use(index);
}

void Instr::add_src(Operand operand) {
  srcs_.push_back(operand);
  use_slots_.push_back(0);
  link_use(srcs_.size() - 1);
}

void Instr::set_srcs(const Operands& operands) {
  for (size_t i = 0; i < srcs_.size(); ++i) unlink_use(i);
  srcs_ = operands;
  use_slots_.resize(srcs_.size());
  for (size_t i = 0; i < srcs_.size(); ++i) link_use(i);
}

void Instr::replace_uses(Operand replacement, const Instr* except) {
  assert(replacement.type() == type && !replacement.has_modifier());
  for (const Use use : SmallVector<Use, 16>(uses())) {
    if (use.user != except) use.user->set_src(use.index, use.operand().through(replacement));
  }
}

std::vector<Instr*> Instr::exit_phis() const { return phis_from(next_); }

std::vector<Instr*> Instr::header_phis() const { return phis_from(regions_[0]->first()); }

std::vector<Instr*> Instr::fed_phis() const {
  if (target_ == nullptr) return {};
  return op == Op::kContinue ? target_->header_phis() : target_->exit_phis();
}

void Instr::add_incoming(Instr* edge, Operand operand) {
  links_.push_back(edge);
  add_src(operand);
}

const Operand& Instr::incoming(const Instr* edge) const {
  const auto* found = std::ranges::find(links_, edge);
  assert(found != links_.end());
  return srcs_[found - links_.begin()];
}

void Instr::remove_incoming(const Instr* edge) {
  auto* const found = std::ranges::find(links_, edge);
  if (found == links_.end()) return;
  set_src(found - links_.begin(), srcs_.back());
  *found = links_.back();
  unlink_use(srcs_.size() - 1);
  srcs_.pop_back();
  use_slots_.pop_back();
  links_.pop_back();
}

void Region::insert(Instr* before, Instr* instr) {
  assert(before != instr && (before == nullptr || before->region_ == this));
  if (instr->region_ != nullptr) instr->region_->unlink(instr);
  instr->region_ = this;
  instr->next_ = before;
  instr->prev_ = before != nullptr ? before->prev_ : last_;
  (instr->prev_ != nullptr ? instr->prev_->next_ : first_) = instr;
  (before != nullptr ? before->prev_ : last_) = instr;
}

void Region::unlink(Instr* instr) {
  (instr->prev_ != nullptr ? instr->prev_->next_ : first_) = instr->next_;
  (instr->next_ != nullptr ? instr->next_->prev_ : last_) = instr->prev_;
  instr->region_ = nullptr;
  instr->prev_ = instr->next_ = nullptr;
}

}  // namespace lockstep
