// The one kind of child process: a fork that runs a function of ours. None outlives its parent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "support/result.h"

namespace lockstep {

struct Exit {
  enum class End : uint8_t { kExited, kSignalled, kTimedOut, kInterrupted };

  End end = End::kExited;
  int code = 0;        // The exit status, or the signal.
  std::string output;  // The last kMaxKeptOutput bytes of stdout and stderr together.
  double seconds = 0;

  bool exited_with(int status) const { return end == End::kExited && code == status; }
  bool succeeded() const { return exited_with(0); }
  bool timed_out() const { return end == End::kTimedOut; }
  // 0 unless a signal ended it.
  int signal() const { return end == End::kSignalled ? code : 0; }
};

inline constexpr size_t kMaxKeptOutput = size_t{1} << 18;

// In a child with a channel, its end of that. It has no other descriptor but the standard three, and stdin is empty.
inline constexpr int kChannel = 3;

struct ChildOptions {
  std::string log;           // A file for its output, in place of a pipe.
  bool to_stderr = false;    // Its output is not kept, but goes to our stderr.
  bool has_channel = false;  // A socket joins it to us.
  bool cleans_up = false;    // It is stopped by SIGTERM, on which it must end soon, and not by SIGKILL.
};

// It has a process group of its own, which is killed when it ends. Destroying it stops it.
class Child {
 public:
  // `body` returns the exit status. If no process can be started, the child has ended already: see started().
  explicit Child(const std::function<int()>& body, const ChildOptions& options = {});
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  Result<> started() const;
  pid_t id() const { return pid_; }
  int channel() const { return channel_; }
  void signal(int number) const;
  // Nothing if it is still running after that long.
  std::optional<Exit> wait(double seconds);
  // Stops it if it is still running after that long, or once `interrupted` says so.
  Exit finish(double seconds, const std::function<bool()>& interrupted = {});
  // Whether it has written to its channel, or closed that, within this long.
  bool has_answered(double seconds);
  // What it has printed so far, which its Exit will then not have.
  std::string take_output();

 private:
  bool read_output(int milliseconds);
  void reap();

  pid_t pid_ = -1;
  int pipe_ = -1;
  int log_ = -1;
  int channel_ = -1;
  int stop_signal_;
  double start_;
  std::string output_;
  std::optional<Exit> exit_;
};

}  // namespace lockstep
