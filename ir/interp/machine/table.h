// A hash table of places in memory. It keeps its storage when cleared, since a search fills it anew for each trial.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/random.h"

namespace lockstep::interp {

// An Address whose space is an index into an Interface.
struct Place {
  uint32_t space = 0;
  int lane = -1;
  uint64_t offset = 0;
  auto operator<=>(const Place&) const = default;
  uint64_t hash() const { return mix(offset + (uint64_t{space} << 48) + (static_cast<uint64_t>(lane) << 32)); }
};

template <typename T>
class Table {
 public:
  Table() { entries_.reserve(index_.size() / 2); }

  struct Entry {
    Place place;
    T value;
  };

  // In the order of insertion.
  const std::vector<Entry>& entries() const { return entries_; }

  void clear() {
    if (!entries_.empty()) std::ranges::fill(index_, 0);
    entries_.clear();
  }

  const T* find(const Place& place) const {
    const uint32_t entry = index_[probe(place)];
    return entry == 0 ? nullptr : &entries_[entry - 1].value;
  }

  // Adds a default value if there is none. That invalidates earlier references.
  T& operator[](const Place& place) {
    if (2 * entries_.size() >= index_.size()) grow();
    uint32_t& entry = index_[probe(place)];
    if (entry == 0) {
      entries_.push_back({place, T{}});
      entry = static_cast<uint32_t>(entries_.size());
    }
    return entries_[entry - 1].value;
  }

 private:
  size_t probe(const Place& place) const {
    const size_t mask = index_.size() - 1;
    size_t at = place.hash() & mask;
    while (index_[at] != 0 && entries_[index_[at] - 1].place != place) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    index_.assign(index_.size() * 4, 0);
    for (uint32_t i = 0; i < entries_.size(); ++i) index_[probe(entries_[i].place)] = i + 1;
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> index_ = std::vector<uint32_t>(128);  // One more than the entry's position; 0 is free.
};

}  // namespace lockstep::interp
