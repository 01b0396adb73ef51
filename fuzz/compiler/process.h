// Child processes that run a function of ours or a shell command. No child outlives its parent.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::fuzz {

struct Exit {
  int code = 0;  // 128 + N for signal N.
  bool timed_out = false;
  std::string output;  // The end of stdout and stderr together.
};

// A forked process with a process group of its own. Destroying it kills the group.
class Child {
 public:
  // `body` returns the exit code. Its output goes to the file `log`, or is kept in memory if that is empty.
  explicit Child(const std::function<int()>& body, const std::string& log = "");
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  void signal(int number) const;
  // Nothing if it is still running after that long.
  std::optional<Exit> wait(double seconds);
  // Kills it if it is still running after that long.
  Exit finish(double seconds);

 private:
  pid_t pid_ = -1;
  int output_ = -1;
  std::optional<Exit> exit_;
};

// Replaces this process, with "NAME=value" added to its environment. Returns 127 if it cannot.
int execute(std::vector<std::string> arguments, const std::vector<std::string>& environment = {});
Exit run_shell(const std::string& command, double seconds);
// Replaces each `placeholder` in a shell command with a path.
std::string substitute(std::string command, std::string_view placeholder, std::string_view path);

}  // namespace lockstep::fuzz
