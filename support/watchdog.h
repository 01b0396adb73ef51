// Limits on time and memory that hold whatever the code under them does.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace lockstep {

// What a process holds in memory now; this one by default. 0 once it has ended.
double resident_megabytes(pid_t process = 0);

// Watches this process from a thread of its own, for as long as it lives.
class Watchdog {
 public:
  enum class Limit : uint8_t { kTime, kMemory };

  // `give_up` runs on that thread once a limit is passed, and the process then exits with what it returns.
  // Meanwhile the destructor waits, so nothing after it runs.
  Watchdog(double seconds, double megabytes, std::function<int(Limit)> give_up);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
