// Remembers the term that an operation on other terms gave. It is the checker's hottest table, so it is one flat array.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "support/random.h"

namespace lockstep::smt {

class Memo {
 public:
  using Key = std::array<uint32_t, 4>;

  size_t bytes() const { return entries_.size() * sizeof(Entry); }

  std::optional<uint32_t> find(const Key& key) const {
    const uint32_t value = entries_[slot(key)].value;
    return value == kFree ? std::nullopt : std::optional(value);
  }

  // Returns `value`, which is a term.
  uint32_t set(const Key& key, uint32_t value) {
    Entry& entry = entries_[slot(key)];
    count_ += entry.value == kFree ? 1 : 0;
    entry = {key, value};
    if (2 * count_ > entries_.size()) grow();
    return value;
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Entry {
    Key key{};
    uint32_t value = kFree;
  };

  size_t slot(const Key& key) const {
    const size_t mask = entries_.size() - 1;
    size_t at = mix((uint64_t{key[0]} << 32) | key[1], (uint64_t{key[2]} << 32) | key[3]) & mask;
    while (entries_[at].value != kFree && entries_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.value != kFree) entries_[slot(entry.key)] = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(512);
  size_t count_ = 0;
};

}  // namespace lockstep::smt
