#include "smt/terms/budget.h"

#include <ctime>

namespace lockstep::smt {
namespace {

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * 1e-9);
}

}  // namespace

Budget::Budget(double seconds, int megabytes, uint32_t depth)
    : start_(now()), seconds_(seconds), megabytes_(megabytes), depth_(depth) {}

double Budget::elapsed() const { return now() - start_; }

void Budget::check_time() const {
  if (remaining() <= 0) throw Exhausted{Exhausted::Cause::kTime};
}

void Budget::check_memory(size_t bytes) const {
  if ((bytes >> 20) >= static_cast<size_t>(megabytes_)) throw Exhausted{Exhausted::Cause::kMemory};
}

}  // namespace lockstep::smt
