// Numbers and lists over the socket that joins a Child to its parent.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

namespace lockstep {

// One end. After a failure it does nothing more, and gives empty values.
class Channel {
 public:
  // A patience of -1 has no end.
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
  void put_bytes(const void* data, size_t size);
  void get_bytes(void* data, size_t size);
  size_t count(ssize_t moved);

  int socket_;
  int patience_;
  bool ok_ = true;
  bool timed_out_ = false;
};

}  // namespace lockstep
