// The edge counters that the engines read. In a program that is not instrumented there are none.
//
// Every input is parsed, printed, interpreted and proved, and that coverage would drown the passes' own: nearly each
// input would seem new. So when passes are under test, only what runs within a `Coverage::Scope` counts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

namespace lockstep::fuzz {

class Coverage {
 public:
  class Scope {
   public:
    explicit Scope(Coverage& coverage);
    ~Scope();

   private:
    Coverage& coverage_;
  };

  explicit Coverage(bool only_scopes);

  // Something that a program outside this one has done, which counts like an edge.
  void note(uint64_t feature);
  // Whether the last input that was finished had one that none before it had.
  bool was_new() const { return was_new_; }

  // Leaves the counters as the engine should see them. Returns how many edges all inputs so far have reached.
  size_t finish_input();

 private:
  bool only_scopes_;
  std::span<uint8_t> counters_;
  std::vector<uint8_t> scoped_;
  std::vector<uint8_t> reached_;
  std::unordered_set<uint64_t> features_;
  bool is_new_ = false;
  bool was_new_ = false;
};

}  // namespace lockstep::fuzz
