// The edge counters that the engines read. In a program that is not instrumented there are none.
//
// Every input is parsed, printed, interpreted and proved, and that coverage would drown the passes' own: nearly each
// input would seem new. So when passes are under test, only what runs within a `Coverage::Scope` counts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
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

  // Leaves the counters as the engine should see them. Returns how many edges all inputs so far have reached.
  size_t finish_input();

 private:
  bool only_scopes_;
  std::span<uint8_t> counters_;
  std::vector<uint8_t> scoped_;
  std::vector<uint8_t> reached_;
};

}  // namespace lockstep::fuzz
