#include "support/interrupts.h"

#include <csignal>
#include <initializer_list>

namespace lockstep {
namespace {

// Global because a signal handler sets it.
volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { interrupted = number; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction old{};
    sigaction(number, nullptr, &old);
    if (number != SIGHUP || old.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // nohup stays in force.
  }
}

bool was_interrupted() { return interrupted != 0; }
int interrupting_signal() { return interrupted; }

}  // namespace lockstep
