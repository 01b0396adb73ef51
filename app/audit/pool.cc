#include "app/audit/pool.h"

#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <vector>

#include "support/child.h"
#include "support/directories.h"
#include "support/interrupts.h"

namespace lockstep::audit {
namespace {

// Holds back SIGINT, SIGTERM and SIGHUP while it lives. One that has come takes effect when it ends.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, signal);
    }
    sigprocmask(SIG_BLOCK, &held, &before_);
    descriptor_ = signalfd(-1, &held, SFD_CLOEXEC);
  }
  ~HeldSignals() {
    close(descriptor_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  // Readable once one has come.
  int descriptor() const { return descriptor_; }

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

  Result<> run() {
    Result<> status;
    bool has_more = true;
    for (size_t next = 0; status && (has_more || !workers_.empty());) {
      if (!has_more || std::cmp_greater_equal(workers_.size(), tasks_.jobs)) {
        status = listen();
      } else if (has_more = tasks_.prepare(next); has_more) {
        status = start(next++);
      }
    }
    return status;
  }

 private:
  struct Worker {
    size_t index;
    std::unique_ptr<Child> child;
    std::string sent;
  };

  Result<> start(size_t index) {
    const auto body = [&] {
      setenv("TMPDIR", scratch_.c_str(), 1);
      tasks_.work(index, [](std::string_view bytes) { write_all(kChannel, bytes); });
      return 0;
    };
    workers_.push_back({index, std::make_unique<Child>(body, ChildOptions{.to_stderr = true, .has_channel = true})});
    const Result<> started = workers_.back().child->started();
    return started ? started : fail(started.error().message + "; try fewer --jobs");
  }

  Result<> listen() {
    std::vector<pollfd> watched;
    for (const Worker& worker : workers_) watched.push_back({worker.child->channel(), POLLIN, 0});
    watched.push_back({signals_.descriptor(), POLLIN, 0});
    if (poll(watched.data(), watched.size(), -1) < 0) return {};
    if (watched.back().revents != 0) return fail("interrupted");
    const auto ready = std::ranges::find_if(watched, [](const pollfd& each) { return each.revents != 0; });
    const auto worker = workers_.begin() + (ready - watched.begin());
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(worker->child->channel(), buffer.data(), buffer.size());
    if (count > 0) worker->sent.append(buffer.data(), count);
    if (count != 0) return {};
    // The channel closes only as the process ends.
    const Worker done = std::move(*worker);
    workers_.erase(worker);
    return tasks_.finished(done.index, done.sent, done.child->finish(INFINITY).signal());
  }

  const Tasks& tasks_;
  const HeldSignals& signals_;
  std::string scratch_;
  std::vector<Worker> workers_;
};

}  // namespace

Result<> run_tasks(const Tasks& tasks) {
  const HeldSignals signals;
  if (was_interrupted()) return fail("interrupted");
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch) return std::unexpected(scratch.error());
  return Pool(tasks, signals, scratch->path()).run();
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(CPU_COUNT(&cores), 1) : 1;
}

}  // namespace lockstep::audit
