// Keeps the driver in a child process, which serves dispatches over a socket. A driver that crashes or hangs then
// costs one answer, and the next dispatch starts a new child.
#include "fuzz/driver/device.h"

#include <algorithm>
#include <optional>

#include "fuzz/driver/vulkan_device.h"
#include "support/channel.h"
#include "support/child.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

// Each answer starts with an error message, which is empty after success.
void serve(Channel& channel, int wanted_size) {
  const Result<std::unique_ptr<Device>> device = open_vulkan_device(wanted_size);
  channel.put_list(device ? "" : device.error().message);
  if (!device) return;
  const Properties& properties = (*device)->properties();
  channel.put_list(properties.name);
  channel.put(properties.min_subgroup_size);
  channel.put(properties.max_subgroup_size);
  channel.put(properties.maximal_reconvergence ? 1 : 0);
  channel.put_list(properties.driver);
  channel.put_list(properties.features);
  while (true) {
    const Job job{channel.get_list<std::vector<uint32_t>>(),
                  channel.get_list<std::string>(),
                  channel.get_list<std::vector<uint32_t>>(),
                  static_cast<int>(channel.get()),
                  channel.get() != 0,
                  channel.get_list<std::vector<Binding>>()};
    std::vector<Memory> runs(channel.get());
    for (Memory& memory : runs) {
      memory.resize(channel.get());
      for (Bytes& bytes : memory) bytes = channel.get_list<Bytes>();
    }
    if (!channel.ok()) return;
    const Result<> done = (*device)->run(job, runs);
    channel.put_list(done ? "" : done.error().message);
    for (size_t i = 0; done && i < runs.size(); ++i) {
      for (const Bytes& bytes : runs[i]) channel.put_list(bytes);
    }
  }
}

class ChildDevice final : public Device {
 public:
  ChildDevice(int wanted_size, double patience_seconds)
      : wanted_size_(wanted_size), patience_seconds_(patience_seconds) {}

  Result<> start() {
    const auto body = [&] {
      Channel channel(kChannel, -1);
      serve(channel, wanted_size_);
      return 0;
    };
    child_.emplace(body, ChildOptions{.to_stderr = true, .has_channel = true});
    if (const Result<> started = child_->started(); !started) return unsupported(started.error().message);
    channel_ = std::make_unique<Channel>(child_->channel(),
                                         static_cast<int>(std::min(patience_seconds_, kLongestSeconds) * 1000));
    return answer([&] {
      properties_ = {channel_->get_list<std::string>(), static_cast<int>(channel_->get()),
                     static_cast<int>(channel_->get()), channel_->get() != 0,
                     channel_->get_list<std::string>(), channel_->get_list<std::string>()};
    });
  }

  const Properties& properties() const override { return properties_; }

  Result<> run(const Job& job, std::span<Memory> runs) override {
    if (Result<> started = channel_ ? Result<>() : start(); !started) return started;
    channel_->put_list(job.module);
    channel_->put_list(job.entry);
    channel_->put_list(job.vertex_module);
    channel_->put(job.subgroup_size);
    channel_->put(job.fills_subgroups ? 1 : 0);
    channel_->put_list(job.bindings);
    channel_->put(runs.size());
    for (const Memory& memory : runs) {
      channel_->put(memory.size());
      for (const Bytes& bytes : memory) channel_->put_list(bytes);
    }
    return answer([&] {
      for (Memory& memory : runs) {
        for (Bytes& bytes : memory) bytes = channel_->get_list<Bytes>();
      }
    });
  }

 private:
  template <typename ReadRest>
  Result<> answer(ReadRest read_rest) {
    std::string error = channel_->get_list<std::string>();
    if (error.empty()) read_rest();
    if (!channel_->ok())
      error = channel_->timed_out() ? cat(kNoAnswer, " in ", patience_seconds_, " s") : std::string(kCrashed);
    if (error.empty()) return {};
    stop();
    return unsupported(error);
  }

  void stop() {
    channel_.reset();
    child_.reset();
  }

  static constexpr double kLongestSeconds = 1e6;

  int wanted_size_;
  double patience_seconds_;
  std::optional<Child> child_;
  std::unique_ptr<Channel> channel_;
  Properties properties_;
};

}  // namespace

Result<std::unique_ptr<Device>> Device::open(int wanted_size, double patience_seconds) {
  auto device = std::make_unique<ChildDevice>(wanted_size, patience_seconds);
  if (const Result<> started = device->start(); !started) return std::unexpected(started.error());
  return device;
}

Result<> Device::dispatch(std::span<const uint32_t> module, int subgroup_size, std::span<const size_t> bindings,
                          Memory& buffers) {
  Job job{.module = {module.begin(), module.end()}, .subgroup_size = subgroup_size};
  for (uint32_t i = 0; i < bindings.size(); ++i)
    job.bindings.push_back({.number = i, .buffer = static_cast<uint32_t>(bindings[i])});
  return run(job, {&buffers, 1});
}

}  // namespace lockstep::device
