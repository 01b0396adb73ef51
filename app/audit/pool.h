// Runs each task in a process of its own, a few at a time. Whatever one shader does to the checker, its memory and its
// crash stay there, and the solver shares no lock between cores.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep::audit {

struct Tasks {
  using Send = std::function<void(std::string_view bytes)>;

  // Runs here, for each index in turn until it says that there is no such task.
  std::function<bool(size_t index)> prepare;
  int jobs = 1;
  // Runs in the new process, whose $TMPDIR is cleared away afterwards.
  std::function<void(size_t index, const Send& send)> work;
  // Runs here, with all that was sent, and the signal that ended the process or 0. An error stops the other tasks.
  std::function<Result<>(size_t index, const std::string& sent, int signal)> finished;
};

// On SIGINT, SIGTERM or SIGHUP it cleans up and fails, and then the signal takes effect: see catch_interrupts().
Result<> run_tasks(const Tasks& tasks);

// The cores that this process may use.
int available_cores();

}  // namespace lockstep::audit
