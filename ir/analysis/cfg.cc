#include "ir/analysis/cfg.h"

#include <algorithm>

namespace lockstep {

Cfg::Cfg(const Function& function) : places_(function.id_bound()) {
  split_blocks(function);
  link_blocks();
  find_dominators();
  number_subtrees();
}

void Cfg::split_blocks(const Function& function) {
  uint32_t position = 0;
  blocks_.reserve(function.id_bound() / 4);
  for (Instr* instr : function.instructions()) {
    if (instr->prev() == nullptr || instr->prev()->is(OpClass::kConstruct)) blocks_.push_back({.first = instr});
    blocks_.back().last = instr;
    places_[instr->id()] = {static_cast<uint32_t>(blocks_.size() - 1), ++position};
  }
  if (blocks_.empty()) blocks_.emplace_back();
}

void Cfg::link_blocks() {
  for (uint32_t from = 0; from < blocks_.size() && blocks_[from].last != nullptr; ++from) {
    const auto link = [&](const Instr* first) {
      blocks_[from].successors.push_back(block_of(first));
      blocks_[block_of(first)].predecessors.push_back(from);
    };
    const Instr& last = *blocks_[from].last;
    for (const Region* region : last.regions()) link(region->first());
    if (last.op == Op::kBreak) link(last.target()->next());
    if (last.op == Op::kContinue) link(last.target()->regions()[0]->first());
  }
}

// The graph is reducible, so back edges change nothing and one sweep is enough. Predecessors are taken latest first:
// the common dominator then only ever climbs, and a path that an earlier one climbed is not climbed again.
void Cfg::find_dominators() {
  blocks_[0].reachable = true;
  for (uint32_t index = 1; index < blocks_.size(); ++index) {
    Block& block = blocks_[index];
    uint32_t common = kNoBlock;
    for (size_t i = block.predecessors.size(); i-- > 0;) {
      uint32_t other = block.predecessors[i];
      if (other >= index || !blocks_[other].reachable) continue;
      if (common == kNoBlock) common = other;
      while (common != other) {
        uint32_t& later = common > other ? common : other;
        later = blocks_[later].dominator;
      }
    }
    block.dominator = common;
    block.reachable = common != kNoBlock;
  }
}

void Cfg::number_subtrees() {
  subtrees_.resize(blocks_.size());
  for (size_t index = blocks_.size(); index-- > 1;) {
    if (blocks_[index].reachable) subtrees_[blocks_[index].dominator].size += subtrees_[index].size;
  }
  std::vector<uint32_t> next_free(blocks_.size(), 1);
  for (size_t index = 1; index < blocks_.size(); ++index) {
    if (!blocks_[index].reachable) continue;
    uint32_t& start = next_free[blocks_[index].dominator];
    subtrees_[index].start = start;
    next_free[index] = start + 1;
    start += subtrees_[index].size;
  }
}

bool Cfg::block_dominates(uint32_t a, uint32_t b) const {
  if (!blocks_[b].reachable) return true;
  return blocks_[a].reachable && subtrees_[b].start - subtrees_[a].start < subtrees_[a].size;
}

}  // namespace lockstep
