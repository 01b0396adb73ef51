#include "support/watchdog.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <semaphore>
#include <thread>

#include "support/clock.h"
#include "support/strings.h"

namespace lockstep {

double resident_megabytes(pid_t process) {
  std::ifstream pages(cat("/proc/", process != 0 ? process : getpid(), "/statm"));
  double mapped = 0;
  double resident = 0;
  pages >> mapped >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

struct Watchdog::State {
  std::binary_semaphore is_over{0};
  std::jthread thread;
};

Watchdog::Watchdog(double seconds, double megabytes, std::function<int(Limit)> give_up)
    : state_(std::make_unique<State>()) {
  constexpr std::chrono::milliseconds kGlance{5};
  const double deadline = monotonic_seconds() + seconds;
  state_->thread = std::jthread([=, state = state_.get(), give_up = std::move(give_up)] {
    while (!state->is_over.try_acquire_for(kGlance)) {
      const bool is_late = monotonic_seconds() > deadline;
      if (!is_late && resident_megabytes() <= megabytes) continue;
      const int code = give_up(is_late ? Limit::kTime : Limit::kMemory);
      std::fflush(nullptr);
      _exit(code);
    }
  });
}

Watchdog::~Watchdog() { state_->is_over.release(); }

}  // namespace lockstep
