// The basic blocks of a function's tree, and which of them dominate which.
//
// A block runs from the start of a region, or from just after a construct, up to and including the next construct or
// jump. Blocks are numbered in the order of the text, so every edge but a continue goes to a higher number.
// Building takes linear time in practice, and queries take constant time. It describes the function as it was then:
// instructions made later are unknown to it.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

class Cfg {
 public:
  static constexpr uint32_t kNoBlock = ~uint32_t{0};

  struct Block {
    Instr* first = nullptr;
    Instr* last = nullptr;                  // A construct or a jump.
    SmallVector<uint32_t, 2> predecessors;  // Unreachable ones too.
    SmallVector<uint32_t, 2> successors;
    bool reachable = false;
    uint32_t dominator = kNoBlock;  // The immediate one. The first block and unreachable blocks have none.
  };

  // Every region must end in a jump, and every jump go to a construct around it.
  explicit Cfg(const Function& function);

  const std::vector<Block>& blocks() const { return blocks_; }
  // Constants, undefs and parameters count as standing at the very start of block 0.
  uint32_t block_of(const Instr* instr) const { return places_[instr->id()].block; }
  // Its rank in the order of the text, from 1; 0 for what stands in no region.
  uint32_t position(const Instr* instr) const { return places_[instr->id()].position; }
  bool is_reachable(const Instr* instr) const { return blocks_[block_of(instr)].reachable; }

  // Whether every path to block `b` passes through block `a`. A block dominates itself, and every unreachable block.
  bool block_dominates(uint32_t a, uint32_t b) const;
  // Whether `a` comes before `b` in the text and has run whenever `b` runs. For a phi's source, `b` is its edge.
  bool dominates(const Instr* a, const Instr* b) const {
    return position(a) < position(b) && block_dominates(block_of(a), block_of(b));
  }

 private:
  struct Place {
    uint32_t block = 0;
    uint32_t position = 0;
  };
  // A block's subtree of the dominator tree has the numbers from `start` to before `start + size`.
  struct Subtree {
    uint32_t start = 0;
    uint32_t size = 1;
  };

  void split_blocks(const Function& function);
  void link_blocks();
  void find_dominators();
  void number_subtrees();

  std::vector<Block> blocks_;
  std::vector<Place> places_;
  std::vector<Subtree> subtrees_;
};

}  // namespace lockstep
