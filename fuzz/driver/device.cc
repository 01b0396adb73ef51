// Keeps the driver in a child process, which serves dispatches over a socket. A driver that crashes or hangs then
// costs one answer, and the next dispatch starts a new child.
#include "fuzz/driver/device.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <optional>

#include "fuzz/driver/vulkan_device.h"
#include "support/child.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

constexpr int kPatienceSeconds = 60;

// One end of the socket. After a failure it does nothing more, and gives empty values.
class Channel {
 public:
  Channel(int socket, int patience_milliseconds) : socket_(socket), patience_(patience_milliseconds) {}

  bool ok() const { return ok_; }
  bool timed_out() const { return timed_out_; }

  void put(uint64_t number) { put_bytes(&number, sizeof number); }
  template <typename List>
  void put_list(const List& list) {
    put(list.size());
    put_bytes(list.data(), list.size() * sizeof(*list.data()));
  }

  uint64_t get() {
    uint64_t number = 0;
    get_bytes(&number, sizeof number);
    return ok_ ? number : 0;
  }
  template <typename List>
  List get_list() {
    List list;
    list.resize(get());
    get_bytes(list.data(), list.size() * sizeof(*list.data()));
    return list;
  }

 private:
  void put_bytes(const void* data, size_t size) {
    for (size_t done = 0; ok_ && done < size;)
      done += count(send(socket_, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL));
  }

  void get_bytes(void* data, size_t size) {
    for (size_t done = 0; ok_ && done < size;) {
      pollfd waiting{socket_, POLLIN, 0};
      const int ready = poll(&waiting, 1, patience_);
      timed_out_ = ready == 0;
      done += count(ready <= 0 ? ready : recv(socket_, static_cast<char*>(data) + done, size - done, 0));
    }
  }

  size_t count(ssize_t moved) {
    ok_ = moved > 0 || (moved < 0 && errno == EINTR);
    return moved > 0 ? moved : 0;
  }

  int socket_;
  int patience_;
  bool ok_ = true;
  bool timed_out_ = false;
};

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
  while (true) {
    const auto module = channel.get_list<std::vector<uint32_t>>();
    const auto subgroup_size = static_cast<int>(channel.get());
    const auto bindings = channel.get_list<std::vector<size_t>>();
    std::vector<Bytes> buffers(channel.get());
    for (Bytes& bytes : buffers) bytes = channel.get_list<Bytes>();
    if (!channel.ok()) return;
    const Result<> done = (*device)->dispatch(module, subgroup_size, bindings, buffers);
    channel.put_list(done ? "" : done.error().message);
    for (size_t i = 0; done && i < buffers.size(); ++i) channel.put_list(buffers[i]);
  }
}

class ChildDevice final : public Device {
 public:
  explicit ChildDevice(int wanted_size) : wanted_size_(wanted_size) {}

  Result<> start() {
    const auto body = [&] {
      Channel channel(kChannel, -1);
      serve(channel, wanted_size_);
      return 0;
    };
    child_.emplace(body, ChildOptions{.to_stderr = true, .has_channel = true});
    if (const Result<> started = child_->started(); !started) return unsupported(started.error().message);
    channel_ = std::make_unique<Channel>(child_->channel(), kPatienceSeconds * 1000);
    return answer([&] {
      properties_ = {channel_->get_list<std::string>(), static_cast<int>(channel_->get()),
                     static_cast<int>(channel_->get()), channel_->get() != 0};
    });
  }

  const Properties& properties() const override { return properties_; }

  Result<> dispatch(std::span<const uint32_t> module, int subgroup_size, std::span<const size_t> bindings,
                    std::vector<Bytes>& buffers) override {
    if (Result<> started = channel_ ? Result<>() : start(); !started) return started;
    channel_->put_list(module);
    channel_->put(subgroup_size);
    channel_->put_list(bindings);
    channel_->put(buffers.size());
    for (const Bytes& bytes : buffers) channel_->put_list(bytes);
    return answer([&] {
      for (Bytes& bytes : buffers) bytes = channel_->get_list<Bytes>();
    });
  }

 private:
  template <typename ReadRest>
  Result<> answer(ReadRest read_rest) {
    std::string error = channel_->get_list<std::string>();
    if (error.empty()) read_rest();
    if (!channel_->ok())
      error = channel_->timed_out() ? cat("the Vulkan driver gave no answer in ", kPatienceSeconds, " s")
                                    : std::string(kCrashed);
    if (error.empty()) return {};
    stop();
    return unsupported(error);
  }

  void stop() {
    channel_.reset();
    child_.reset();
  }

  int wanted_size_;
  std::optional<Child> child_;
  std::unique_ptr<Channel> channel_;
  Properties properties_;
};

}  // namespace

Result<std::unique_ptr<Device>> Device::open(int wanted_size) {
  auto device = std::make_unique<ChildDevice>(wanted_size);
  if (const Result<> started = device->start(); !started) return std::unexpected(started.error());
  return device;
}

}  // namespace lockstep::device
