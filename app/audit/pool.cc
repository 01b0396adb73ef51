#include "app/audit/pool.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "support/directories.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// Holds back SIGINT and SIGTERM while it lives. One that has come takes effect when it ends.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, signal);
    }
    sigprocmask(SIG_BLOCK, &held, &before_);
    descriptor_ = signalfd(-1, &held, SFD_CLOEXEC);
  }
  ~HeldSignals() { release(); }

  // Readable once one has come.
  int descriptor() const { return descriptor_; }
  void release() const {
    close(descriptor_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
  int descriptor_;
};

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

class Pool {
 public:
  Pool(const Tasks& tasks, const HeldSignals& signals, std::string scratch)
      : tasks_(tasks), signals_(signals), scratch_(std::move(scratch)) {}
  ~Pool() {
    for (const Worker& worker : workers_) kill(worker.id, SIGKILL);
    for (const Worker& worker : workers_) reap(worker);
  }

  Result<> run() {
    Result<> status;
    for (size_t next = 0; status && (next < tasks_.count || !workers_.empty());) {
      const bool has_room = next < tasks_.count && std::cmp_less(workers_.size(), tasks_.jobs);
      status = has_room ? start(next++) : listen();
    }
    return status;
  }

 private:
  struct Worker {
    size_t index;
    pid_t id;
    int output;
    std::string sent;
  };

  Result<> start(size_t index) {
    std::array<int, 2> ends{};
    std::fflush(nullptr);
    const pid_t id = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (id < 0) return fail(cat("cannot start a process: ", std::strerror(errno), "; try fewer --jobs"));
    if (id == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      signals_.release();
      setenv("TMPDIR", scratch_.c_str(), 1);
      tasks_.work(index, [&](std::string_view bytes) { write_all(ends[1], bytes); });
      _exit(0);
    }
    close(ends[1]);
    workers_.push_back({index, id, ends[0]});
    return {};
  }

  static int reap(const Worker& worker) {
    close(worker.output);
    int status = 0;
    while (waitpid(worker.id, &status, 0) < 0 && errno == EINTR) continue;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }

  Result<> listen() {
    std::vector<pollfd> watched;
    for (const Worker& worker : workers_) watched.push_back({worker.output, POLLIN, 0});
    watched.push_back({signals_.descriptor(), POLLIN, 0});
    if (poll(watched.data(), watched.size(), -1) < 0) return {};
    if (watched.back().revents != 0) return fail("interrupted");
    const auto ready = std::ranges::find_if(watched, [](const pollfd& each) { return each.revents != 0; });
    const auto worker = workers_.begin() + (ready - watched.begin());
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(worker->output, buffer.data(), buffer.size());
    if (count > 0) worker->sent.append(buffer.data(), count);
    if (count != 0) return {};
    const Worker done = std::move(*worker);
    workers_.erase(worker);
    return tasks_.finished(done.index, done.sent, reap(done));
  }

  const Tasks& tasks_;
  const HeldSignals& signals_;
  std::string scratch_;
  std::vector<Worker> workers_;
};

}  // namespace

Result<> run_tasks(const Tasks& tasks) {
  const HeldSignals signals;
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch) return std::unexpected(scratch.error());
  return Pool(tasks, signals, scratch->path()).run();
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(CPU_COUNT(&cores), 1) : 1;
}

}  // namespace lockstep::audit
