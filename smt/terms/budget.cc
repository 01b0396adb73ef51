#include "smt/terms/budget.h"

#include <algorithm>
#include <utility>

#include "support/clock.h"

namespace lockstep::smt {

Budget::Budget(double seconds, int megabytes, uint32_t depth)
    : start_(monotonic_seconds()), seconds_(seconds), megabytes_(megabytes), depth_(depth) {}

double Budget::elapsed() const { return monotonic_seconds() - start_; }

void Budget::check_time() {
  const double now = elapsed();
  if (now >= seconds_) throw Exhausted{Exhausted::Cause::kTime};
  if (!other_ || now < next_turn_) return;
  std::function<bool()> other = std::exchange(other_, nullptr);
  if (other()) other_ = std::move(other);
  next_turn_ += 2 * (elapsed() - now);
}

void Budget::share(double patience, std::function<bool()> other) {
  next_turn_ = elapsed() + patience;
  other_ = std::move(other);
}

void Budget::check_memory(size_t bytes) {
  most_bytes_ = std::max(most_bytes_, bytes);
  if ((bytes >> 20) >= static_cast<size_t>(megabytes_)) throw Exhausted{Exhausted::Cause::kMemory};
}

}  // namespace lockstep::smt
