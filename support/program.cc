#include "support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/files.h"
#include "support/interrupts.h"
#include "support/strings.h"

namespace lockstep {
namespace {

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

void add_to_environment(std::span<const std::string> environment) {
  for (const std::string& setting : environment) {
    const size_t equals = setting.find('=');
    setenv(setting.substr(0, equals).c_str(), setting.substr(equals + 1).c_str(), 1);
  }
}

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

// In a group of its own, with no signal held back. Returns errno, or 0.
int spawn(const std::string& program, std::vector<std::string> arguments, pid_t& started) {
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int cause =
      posix_spawn(&started, program.c_str(), nullptr, &attributes, pointers_to(arguments).data(), environ);
  posix_spawnattr_destroy(&attributes);
  return cause;
}

// A subreaper inherits the children of each process that it kills, so this reaches those that left the group too.
void kill_descendants() {
  const std::string list = cat("/proc/self/task/", gettid(), "/children");
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    const Result<std::string> children = read_file(list);
    if (!children) return;
    for (const std::string_view id : split(trim(*children), ' ')) {
      const auto child = static_cast<pid_t>(std::strtol(std::string(id).c_str(), nullptr, 10));
      if (child > 0 && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    }
  }
}

// Of the processes below that one. A limit on address space would not do: sanitizers reserve terabytes of it.
uint64_t resident_bytes(pid_t parent) {
  uint64_t bytes = 0;
  const std::string children = read_file(cat("/proc/", parent, "/task/", parent, "/children")).value_or("");
  for (const std::string_view id : split(trim(children), ' ')) {
    const std::string pages = id.empty() ? "" : read_file(cat("/proc/", id, "/statm")).value_or("");
    if (!pages.contains(' ')) continue;
    bytes += std::strtoull(&pages[pages.find(' ')], nullptr, 10) * getpagesize();
    bytes += resident_bytes(static_cast<pid_t>(std::strtol(std::string(id).c_str(), nullptr, 10)));
  }
  return bytes;
}

// The body of the Child. It stays between us and the program, since a process that is killed cannot clean up after
// itself, and ends as the program did. If that cannot be started, it sends errno.
int supervise(const std::string& program, std::span<const std::string> arguments, int megabytes) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kChannel, F_SETFD, FD_CLOEXEC);
  pid_t started = 0;
  if (const int cause = spawn(program, {arguments.begin(), arguments.end()}, started); cause != 0) {
    send(kChannel, &cause, sizeof cause, MSG_NOSIGNAL);
    return 127;
  }
  siginfo_t state{};
  bool is_too_large = false;
  const timespec glance{.tv_nsec = 200'000'000};
  while (state.si_pid == 0 && !is_too_large && sigtimedwait(&awaited, nullptr, &glance) != SIGTERM) {
    waitid(P_PID, started, &state, WEXITED | WNOHANG | WNOWAIT);
    is_too_large =
        state.si_pid == 0 && megabytes != 0 && resident_bytes(getpid()) >> 20 > static_cast<uint64_t>(megabytes);
  }
  kill(-started, SIGKILL);
  kill_descendants();
  if (is_too_large) {
    std::fputs(cat('\n', kOutOfMemory).c_str(), stderr);
    return 1;
  }
  if (state.si_pid == 0 || state.si_code == CLD_EXITED) return state.si_status;
  std::signal(state.si_status, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &awaited, nullptr);
  return raise(state.si_status);
}

}  // namespace

Result<std::string> find_program(const std::string& name) {
  if (name.contains('/')) {
    if (is_program(name)) return name;
    return fail(
        cat("cannot run '", name, "': ", access(name.c_str(), F_OK) == 0 ? "it is not a program" : "no such file"));
  }
  const char* directories = std::getenv("PATH");
  for (const std::string_view directory : split(directories != nullptr ? directories : "/usr/bin:/bin", ':')) {
    std::string path = cat(directory.empty() ? "." : directory, '/', name);
    if (is_program(path)) return path;
  }
  return fail(cat("cannot run '", name, "': not on PATH, so it was not found"));
}

Result<Exit> run_program(std::span<const std::string> arguments, double timeout_seconds,
                         std::span<const std::string> environment, int megabytes) {
  const Result<std::string> program = find_program(arguments[0]);
  if (!program) return std::unexpected(program.error());
  const auto body = [&] {
    add_to_environment(environment);
    return supervise(*program, arguments, megabytes);
  };
  Child child(body, {.has_channel = true, .cleans_up = true});
  if (const Result<> started = child.started(); !started) return std::unexpected(started.error());
  Exit exit = child.finish(timeout_seconds, was_interrupted);
  if (int cause = 0; recv(child.channel(), &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause)
    return fail(cat("cannot run '", arguments[0], "': ", std::strerror(cause)));
  return exit;
}

int execute(std::vector<std::string> arguments, std::span<const std::string> environment) {
  add_to_environment(environment);
  execvp(arguments[0].c_str(), pointers_to(arguments).data());
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0].c_str(), std::strerror(errno));
  return 127;
}

}  // namespace lockstep
