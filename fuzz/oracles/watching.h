// Whether ASan watches what this thread allocates and copies. It does, unless a scope says otherwise.
//
// Making and judging an input allocates a hundred times as often as a pass does, in code that is not instrumented and
// so gains nothing from ASan's allocator. Only programs that link tools/bazel/engines/unwatched.cc heed this.
#pragma once

#include <utility>

namespace lockstep::fuzz {

class Watching {
 public:
  explicit Watching(bool is_on) : was_on_(std::exchange(watches, is_on)) {}
  Watching(const Watching&) = delete;
  ~Watching() { watches = was_on_; }

  static bool is_on() { return watches; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local bool watches = true;
  bool was_on_;
};

}  // namespace lockstep::fuzz
