// The limits on one check. Whatever runs into one throws Exhausted, and the verdict is `unknown`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace lockstep::smt {

struct Exhausted {
  enum class Cause : uint8_t { kTime, kMemory, kDepth };
  Cause cause;
};

// A feature that the checker cannot model.
struct Unmodelled {
  std::string feature;
};

class Budget {
 public:
  // `depth` bounds how deeply terms nest, and with it the stack that walking them takes.
  Budget(double seconds, int megabytes, uint32_t depth);

  double elapsed() const;
  double remaining() const { return seconds_ - elapsed(); }
  int megabytes() const { return megabytes_; }
  // Less the most that check_memory() has been told of.
  double megabytes_left() const { return megabytes_ - (static_cast<double>(most_bytes_) / (1 << 20)); }
  uint32_t depth() const { return depth_; }
  void allow_depth(uint32_t depth) { depth_ = depth; }

  // Cheap enough for inner loops: looks at the clock now and then.
  void tick() {
    if (++ticks_ % 1024 == 0) check_time();
  }
  void check_time();
  // Once a proof has taken `patience` seconds, `other` is called between its steps, and gets half of the time from
  // then on. It says whether it has more to do.
  void share(double patience, std::function<bool()> other);
  void check_memory(size_t bytes);

 private:
  double start_;
  double seconds_;
  int megabytes_;
  uint32_t depth_;
  size_t most_bytes_ = 0;
  uint32_t ticks_ = 0;
  std::function<bool()> other_;
  double next_turn_ = 0;
};

}  // namespace lockstep::smt
