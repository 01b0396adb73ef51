#include "fuzz/compiler/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/clock.h"
#include "support/process.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

[[noreturn]] void become_child(pid_t parent, int output, const std::function<int()>& body) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  const int code = body();
  std::fflush(nullptr);
  _exit(code);
}

std::string read_tail(int file) {
  constexpr off_t kMost = 1 << 18;
  const off_t size = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
  std::string text(std::min(size, kMost), 0);
  text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), size - std::ssize(text)), 0));
  return text;
}

}  // namespace

Child::Child(const std::function<int()>& body, const std::string& log) {
  output_ = log.empty() ? -1 : open(log.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  if (output_ < 0) output_ = memfd_create("output", MFD_CLOEXEC);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) become_child(parent, output_, body);
  if (pid_ < 0) exit_ = Exit{.code = 127, .output = cat("cannot start a process: ", std::strerror(errno))};
  if (pid_ > 0) setpgid(pid_, pid_);
}

Child::~Child() {
  finish(0);
  close(output_);
}

void Child::signal(int number) const {
  if (!exit_) kill(pid_, number);
}

std::optional<Exit> Child::wait(double seconds) {
  const double deadline = monotonic_seconds() + seconds;
  for (useconds_t pause = 100; !exit_; pause = std::min(pause + (pause / 4), 20'000U)) {
    // It is reaped only after its group is killed, so that its id cannot have gone to another process.
    siginfo_t state{};
    if (waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0) {
      if (state.si_pid != 0) kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
      exit_ = Exit{.code = state.si_status + (state.si_code == CLD_EXITED ? 0 : 128), .output = read_tail(output_)};
    } else if (monotonic_seconds() >= deadline) {
      break;
    } else {
      usleep(pause);
    }
  }
  return exit_;
}

Exit Child::finish(double seconds) {
  if (wait(seconds)) return *exit_;
  signal(SIGKILL);
  while (!wait(1)) {
  }
  exit_->timed_out = true;
  return *exit_;
}

int execute(std::vector<std::string> arguments, const std::vector<std::string>& environment) {
  for (const std::string& setting : environment) {
    const size_t equals = setting.find('=');
    setenv(setting.substr(0, equals).c_str(), setting.substr(equals + 1).c_str(), 1);
  }
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  std::fprintf(stderr, "cannot run %s: %s\n", pointers[0], std::strerror(errno));
  return 127;
}

Exit run_shell(const std::string& command, double seconds) {
  return Child([&] { return execute({"/bin/sh", "-c", command}); }).finish(seconds);
}

std::string substitute(std::string command, std::string_view placeholder, std::string_view path) {
  return replace_all(std::move(command), placeholder, quote_word(path));
}

}  // namespace lockstep::fuzz
