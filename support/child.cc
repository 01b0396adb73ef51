#include "support/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "support/clock.h"
#include "support/strings.h"

namespace lockstep {
namespace {

[[noreturn]] void become_child(pid_t parent, int stop_signal, int output, int channel,
                               const std::function<int()>& body) noexcept {
  setpgid(0, 0);
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, SIG_DFL);
    sigaddset(&stops, number);
  }
  sigprocmask(SIG_UNBLOCK, &stops, nullptr);
  // In a group of its own it does not hear of Ctrl-C, so it follows its parent instead.
  prctl(PR_SET_PDEATHSIG, stop_signal);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  if (channel >= 0) dup2(channel, kChannel);
  close_range(channel >= 0 ? kChannel + 1 : kChannel, ~0U, 0);
  const int code = body();
  std::fflush(nullptr);
  _exit(code);
}

std::string read_tail(int file) {
  const off_t size = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
  std::string text(std::min<size_t>(size, kMaxKeptOutput), 0);
  text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), size - std::ssize(text)), 0));
  return text;
}

void close_once(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

}  // namespace

Child::Child(const std::function<int()>& body, const ChildOptions& options)
    : stop_signal_(options.cleans_up ? SIGTERM : SIGKILL), start_(monotonic_seconds()) {
  if (!options.log.empty()) log_ = open(options.log.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  std::array pipe_ends = {-1, -1};
  std::array channel_ends = {-1, -1};
  const bool ready =
      (log_ >= 0 || options.to_stderr || pipe2(pipe_ends.data(), O_CLOEXEC) == 0) &&
      (!options.has_channel || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel_ends.data()) == 0);
  const int output = options.to_stderr ? STDERR_FILENO : std::max(log_, pipe_ends[1]);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = ready ? fork() : -1;
  if (pid_ == 0) become_child(parent, stop_signal_, output, channel_ends[1], body);
  if (pid_ < 0) exit_ = Exit{.code = 127, .output = cat("cannot start a process: ", std::strerror(errno))};
  if (pid_ > 0) setpgid(pid_, pid_);
  close_once(pipe_ends[1]);
  close_once(channel_ends[1]);
  pipe_ = pipe_ends[0];
  channel_ = channel_ends[0];
}

Child::~Child() {
  finish(0);
  for (int* descriptor : {&pipe_, &log_, &channel_}) close_once(*descriptor);
}

Result<> Child::started() const { return pid_ > 0 ? Result<>() : fail(exit_->output); }

void Child::signal(int number) const {
  if (!exit_) kill(pid_, number);
}

// Waits that long for some. True if there was any.
bool Child::read_output(int milliseconds) {
  pollfd watched{pipe_, POLLIN, 0};
  if (poll(&watched, 1, milliseconds) <= 0) return false;
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(pipe_, buffer.data(), buffer.size());
  if (count == 0) close_once(pipe_);
  if (count <= 0) return false;
  output_.append(buffer.data(), count);
  if (output_.size() > 2 * kMaxKeptOutput) output_.erase(0, output_.size() - kMaxKeptOutput);
  return true;
}

bool Child::has_answered(double seconds) {
  std::array<pollfd, 2> watched = {{{channel_, POLLIN, 0}, {pipe_, POLLIN, 0}}};
  if (poll(watched.data(), watched.size(), static_cast<int>(std::max(seconds, 0.0) * 1000) + 1) > 0) read_output(0);
  return watched[0].revents != 0;
}

std::string Child::take_output() {
  // A pipe holds less than these reads take. Without a bound, a process that left the group could keep us here.
  for (int reads = 0; reads < 32 && read_output(0);) ++reads;
  output_.erase(0, output_.size() - std::min(output_.size(), kMaxKeptOutput));
  return std::exchange(output_, "");
}

// If it has ended. It is reaped only after its group is killed, so that its id cannot have gone to another process.
void Child::reap() {
  siginfo_t state{};
  if (waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid == 0) return;
  if (state.si_pid != 0) kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  exit_ = Exit{state.si_code == CLD_EXITED ? Exit::End::kExited : Exit::End::kSignalled, state.si_status,
               log_ >= 0 ? read_tail(log_) : take_output(), monotonic_seconds() - start_};
}

std::optional<Exit> Child::wait(double seconds) {
  constexpr int kLongestPauseMilliseconds = 20;
  const double deadline = monotonic_seconds() + seconds;
  for (useconds_t pause = 100; !exit_;) {
    reap();
    if (exit_ || monotonic_seconds() >= deadline) break;
    if (pipe_ >= 0) {
      read_output(kLongestPauseMilliseconds);  // The pipe closes as it ends, which wakes us.
    } else {
      usleep(pause);
      pause = std::min(pause + (pause / 4), kLongestPauseMilliseconds * 1000U);
    }
  }
  return exit_;
}

Exit Child::finish(double seconds, const std::function<bool()>& interrupted) {
  constexpr double kGlanceSeconds = 0.05;
  const double deadline = monotonic_seconds() + seconds;
  const auto gives_up = [&] { return interrupted && interrupted(); };
  do {
    if (wait(std::min(kGlanceSeconds, deadline - monotonic_seconds()))) return *exit_;
  } while (monotonic_seconds() < deadline && !gives_up());
  for (signal(stop_signal_); !wait(1);) signal(SIGKILL);
  exit_->end = gives_up() ? Exit::End::kInterrupted : Exit::End::kTimedOut;
  return *exit_;
}

}  // namespace lockstep
