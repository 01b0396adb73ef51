#include "fuzz/process.h"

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
#include <ctime>
#include <filesystem>

#include "ir/support/text.h"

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

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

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
  const double deadline = now() + seconds;
  for (useconds_t pause = 100; !exit_; pause = std::min(pause + (pause / 4), 20'000U)) {
    // It is reaped only after its group is killed, so that its id cannot have gone to another process.
    siginfo_t state{};
    if (waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0) {
      if (state.si_pid != 0) kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
      exit_ = Exit{.code = state.si_status + (state.si_code == CLD_EXITED ? 0 : 128), .output = read_tail(output_)};
    } else if (now() >= deadline) {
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

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || std::strchr("/._-+", letter) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string out = "'";
  for (const char letter : word) out += letter == '\'' ? "'\\''" : cat(letter);
  return out + "'";
}

std::string substitute(std::string command, std::string_view placeholder, std::string_view path) {
  const std::string quoted = shell_quoted(path);
  for (size_t at = command.find(placeholder); at != std::string::npos;
       at = command.find(placeholder, at + quoted.size())) {
    command.replace(at, placeholder.size(), quoted);
  }
  return command;
}

Scratch::Scratch() {
  const char* base = std::getenv("TMPDIR");
  path_ = cat(base != nullptr && *base != 0 ? base : "/tmp", "/lockstep-XXXXXX");
  remove_ = mkdtemp(path_.data()) != nullptr;
}

Scratch::~Scratch() {
  if (remove_) remove_tree(path_);
}

std::string Scratch::operator/(std::string_view name) const { return cat(path_, '/', name); }

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    std::string name = at->path().filename();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Result<> make_directories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail(cat(path, ": cannot create the directory: ", error.message()));
  return {};
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace lockstep::fuzz
