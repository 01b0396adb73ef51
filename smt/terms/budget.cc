#include "smt/terms/budget.h"

#include "support/clock.h"

namespace lockstep::smt {

Budget::Budget(double seconds, int megabytes, uint32_t depth)
    : start_(monotonic_seconds()), seconds_(seconds), megabytes_(megabytes), depth_(depth) {}

double Budget::elapsed() const { return monotonic_seconds() - start_; }

void Budget::check_time() const {
  if (remaining() <= 0) throw Exhausted{Exhausted::Cause::kTime};
}

void Budget::check_memory(size_t bytes) const {
  if ((bytes >> 20) >= static_cast<size_t>(megabytes_)) throw Exhausted{Exhausted::Cause::kMemory};
}

}  // namespace lockstep::smt
