// Which values may differ between the lanes that compute or read them together.
//
// Divergence spreads from per-lane sources through data, and through control: a divergent condition splits the lanes
// of its construct, a jump out of a split construct takes only some lanes and so splits its target, and the phis of a
// split construct are divergent unless all their sources are the same. A loop that such a jump leaves is *staggered*:
// its lanes leave in different iterations, so what is uniform inside it need not be afterwards. Hence ask per use.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

// Whether this subgroup operation gives a uniform first source back, in every lane in which its result is defined.
bool returns_uniform_source(const Instr& instr);

// Describes the function as it was: instructions made later are unknown to it.
class Divergence {
 public:
  explicit Divergence(const Function& function);

  // Among the lanes that compute `value` together.
  bool is_divergent(const Instr* value) const { return nodes_[value->id()].divergent; }
  // Among the lanes that run `user` together.
  bool is_divergent_at(const Instr* value, const Instr* user) const;

 private:
  struct Node {
    bool divergent = false;
    bool staggered = false;
    uint32_t position = 0;
    const Instr* loop = nullptr;  // The innermost one around it.
    uint32_t depth = 0;           // How many loops are around it.
    uint32_t varying_depth = 0;   // It is invariant in those of them that are deeper than this.
  };
  struct Construct {
    std::vector<const Instr*> leaving;  // The jumps out of it that are not yet known to take only some lanes.
    std::vector<const Instr*> readers;  // Of a loop: the users after it of values that vary in it.
    bool exit_split = false;
    bool header_split = false;
  };
  // The lanes of `construct` are not all together from position `from` on.
  struct Split {
    const Instr* construct;
    uint32_t from;
  };

  Node& node(const Instr* instr) { return nodes_[instr->id()]; }
  const Node& node(const Instr* instr) const { return nodes_[instr->id()]; }
  Construct& construct(const Instr* instr) { return constructs_[construct_index_[instr->id()]]; }
  bool contains(const Instr* loop, const Instr* instr) const;

  void place(const Instr* instr);
  void find_varying_depth(const Instr* instr);
  void register_reader(const Instr* instr);
  void mark(const Instr* instr);
  void source_diverges(const Instr* user);
  void spread(const Split& split);
  void take_some_lanes(const Instr* jump, const Instr* split);
  void stagger(const Instr* loop);

  std::vector<Node> nodes_;
  std::vector<uint32_t> construct_index_;
  std::vector<Construct> constructs_;
  std::vector<const Instr*> marked_;
  std::vector<Split> splits_;
};

}  // namespace lockstep
