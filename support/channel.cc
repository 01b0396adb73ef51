#include "support/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace lockstep {

void Channel::put_bytes(const void* data, size_t size) {
  for (size_t done = 0; ok_ && done < size;)
    done += count(send(socket_, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL));
}

void Channel::get_bytes(void* data, size_t size) {
  for (size_t done = 0; ok_ && done < size;) {
    pollfd waiting{socket_, POLLIN, 0};
    const int ready = poll(&waiting, 1, patience_);
    timed_out_ = ready == 0;
    done += count(ready <= 0 ? ready : recv(socket_, static_cast<char*>(data) + done, size - done, 0));
  }
}

size_t Channel::count(ssize_t moved) {
  ok_ = moved > 0 || (moved < 0 && errno == EINTR);
  return moved > 0 ? moved : 0;
}

}  // namespace lockstep
