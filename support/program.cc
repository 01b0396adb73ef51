#include "support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/channel.h"
#include "support/clock.h"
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
int spawn(const std::string& program, std::vector<std::string> arguments, std::vector<std::string> environment,
          pid_t& started) {
  const std::vector<std::string> given = environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(given, [&](const std::string& setting) { return setting.starts_with(name); }))
      environment.emplace_back(*entry);
  }
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int cause = posix_spawn(&started, program.c_str(), nullptr, &attributes, pointers_to(arguments).data(),
                                pointers_to(environment).data());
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

void put_words(Channel& channel, std::span<const std::string> words) {
  channel.put(words.size());
  for (const std::string& word : words) channel.put_list(word);
}

std::vector<std::string> get_words(Channel& channel) {
  std::vector<std::string> words(channel.get());
  for (std::string& word : words) word = channel.get_list<std::string>();
  return words;
}

// How it ended. Nothing if we are told to stop first.
std::optional<Exit> await(pid_t started, const sigset_t& awaited, uint64_t megabytes) {
  const timespec glance{.tv_nsec = 200'000'000};
  siginfo_t state{};
  bool is_too_large = false;
  while (state.si_pid == 0 && !is_too_large && sigtimedwait(&awaited, nullptr, &glance) != SIGTERM) {
    waitid(P_PID, started, &state, WEXITED | WNOHANG | WNOWAIT);
    is_too_large = state.si_pid == 0 && megabytes != 0 && resident_bytes(getpid()) >> 20 > megabytes;
  }
  kill(-started, SIGKILL);
  kill_descendants();
  if (is_too_large) {
    std::fputs(cat('\n', kOutOfMemory).c_str(), stderr);
    return Exit{.code = 1};
  }
  if (state.si_pid == 0) return std::nullopt;
  return Exit{state.si_code == CLD_EXITED ? Exit::End::kExited : Exit::End::kSignalled, state.si_status};
}

// The body of the Child. It stays between us and each program, since a process that is killed cannot clean up after
// itself. It answers with errno, or with 0 and how the program ended.
int supervise() {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kChannel, F_SETFD, FD_CLOEXEC);
  for (Channel channel(kChannel, -1); true; sigprocmask(SIG_UNBLOCK, &awaited, nullptr)) {
    const auto program = channel.get_list<std::string>();
    std::vector<std::string> arguments = get_words(channel);
    std::vector<std::string> environment = get_words(channel);
    const uint64_t megabytes = channel.get();
    if (!channel.ok()) return 0;
    sigprocmask(SIG_BLOCK, &awaited, nullptr);
    pid_t started = 0;
    const int cause = spawn(program, std::move(arguments), std::move(environment), started);
    const std::optional<Exit> exit = cause == 0 ? await(started, awaited, megabytes) : Exit();
    if (!exit) return 0;
    channel.put_list(std::array{cause, static_cast<int>(exit->end), exit->code});
  }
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

Result<Exit> ProgramRunner::run(std::span<const std::string> arguments, double timeout_seconds,
                                std::span<const std::string> environment, int megabytes) {
  constexpr double kGlanceSeconds = 0.05;
  const Result<std::string> program = find_program(arguments[0]);
  if (!program) return std::unexpected(program.error());
  if (!supervisor_ || supervisor_->wait(0))
    supervisor_.emplace(supervise, ChildOptions{.has_channel = true, .cleans_up = true});
  if (const Result<> started = supervisor_->started(); !started) return std::unexpected(started.error());
  const double start = monotonic_seconds();
  Channel channel(supervisor_->channel(), -1);
  channel.put_list(*program);
  put_words(channel, arguments);
  put_words(channel, environment);
  channel.put(megabytes);
  const auto seconds_left = [&] { return start + timeout_seconds - monotonic_seconds(); };
  bool has_answered = false;
  do {
    has_answered = supervisor_->has_answered(std::min(kGlanceSeconds, seconds_left()));
  } while (!has_answered && seconds_left() > 0 && !was_interrupted());
  const std::vector<int> answer = has_answered ? channel.get_list<std::vector<int>>() : std::vector<int>();
  if (!answer.empty() && answer[0] != 0)
    return fail(cat("cannot run '", arguments[0], "': ", std::strerror(answer[0])));
  // Without an answer the supervisor is stopped, or has been killed, and its end stands for the program's.
  Exit exit = answer.empty() ? supervisor_->finish(has_answered ? 1 : 0, was_interrupted)
                             : Exit{static_cast<Exit::End>(answer[1]), answer[2], supervisor_->take_output()};
  exit.seconds = monotonic_seconds() - start;
  return exit;
}

int execute(std::vector<std::string> arguments, std::span<const std::string> environment) {
  add_to_environment(environment);
  execvp(arguments[0].c_str(), pointers_to(arguments).data());
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0].c_str(), std::strerror(errno));
  return 127;
}

}  // namespace lockstep
