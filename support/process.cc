#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/clock.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr size_t kMaxOutput = 1 << 16;

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

// In the child. If the program cannot be run, writes errno to `trouble`.
[[noreturn]] void become(const char* program, char* const* arguments, int output, int trouble) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // In a group of its own, it would not hear of Ctrl-C.
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execv(program, arguments);
  const int cause = errno;
  _exit(write(trouble, &cause, sizeof cause) > 0 ? 127 : 126);
}

// Waits a little for output. Returns false once there will be no more.
bool read_some(int from, int milliseconds, std::string& output) {
  pollfd watched{from, POLLIN, 0};
  if (poll(&watched, 1, milliseconds) <= 0) return true;
  std::array<char, kMaxOutput> buffer;
  const ssize_t count = read(from, buffer.data(), buffer.size());
  if (count > 0) output.append(buffer.data(), std::min<size_t>(count, kMaxOutput - output.size()));
  return count != 0;
}

// Leaves it unreaped, so that its id still names its group.
bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

ProcessResult await(pid_t child, int output, double timeout_seconds) {
  const double start = monotonic_seconds();
  ProcessResult result;
  for (bool is_open = true; !has_ended(child) && result.end != ProcessResult::End::kTimedOut;) {
    if (is_open) {
      is_open = read_some(output, 20, result.output);
    } else {
      usleep(200);
    }
    if (monotonic_seconds() - start > timeout_seconds) result.end = ProcessResult::End::kTimedOut;
  }
  result.seconds = monotonic_seconds() - start;
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  read_some(output, 0, result.output);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (result.end == ProcessResult::End::kTimedOut) return result;
  if (WIFSIGNALED(status)) result.end = ProcessResult::End::kSignalled;
  result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

}  // namespace

Result<std::vector<std::string>> split_command(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (quote == 0 && std::string_view(" \t\r\n").contains(letter)) {
      in_word = false;
      continue;
    }
    if (quote == 0 && std::string_view("|<>;&").contains(letter)) {
      return fail(
          cat("the command has '", letter, "', but no shell runs it; quote it, or put the command in a script"));
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter == '\\' && quote != '\'' && i + 1 < command.size() ? command[++i] : letter;
    }
  }
  if (quote != 0) return fail(cat("the command has an unclosed ", quote));
  if (words.empty()) return fail("the command is empty");
  return words;
}

std::string quote_word(std::string_view word) {
  const bool is_plain = !word.empty() && word.find_first_of(" \t\r\n'\"\\|<>;&$`*?[](){}#~!") == std::string::npos;
  return is_plain ? std::string(word) : cat('\'', replace_all(std::string(word), "'", "'\\''"), '\'');
}

std::string quote_command(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) words.push_back(quote_word(argument));
  return join(words, " ");
}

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
  return fail(cat("cannot run '", name, "': it is not on PATH"));
}

Result<ProcessResult> run_process(std::span<const std::string> arguments, double timeout_seconds) {
  const Result<std::string> program = find_program(arguments[0]);
  if (!program) return std::unexpected(program.error());
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  std::array<int, 2> output = {-1, -1};
  std::array<int, 2> trouble = {-1, -1};
  const pid_t child = pipe2(output.data(), O_CLOEXEC) == 0 && pipe2(trouble.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) become(program->c_str(), pointers.data(), output[1], trouble[1]);
  int cause = child < 0 ? errno : 0;
  close(output[1]);
  close(trouble[1]);
  ProcessResult result;
  if (child > 0) {
    if (read(trouble[0], &cause, sizeof cause) <= 0) cause = 0;
    result = await(child, output[0], timeout_seconds);
  }
  close(output[0]);
  close(trouble[0]);
  if (cause != 0) return fail(cat("cannot run '", arguments[0], "': ", std::strerror(cause)));
  return result;
}

}  // namespace lockstep
