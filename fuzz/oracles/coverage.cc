#include "fuzz/oracles/coverage.h"

#include <algorithm>
#include <utility>

// The linker's marks around the counters. Weak, so that both are null where there are none.
extern "C" {
[[gnu::weak]] extern uint8_t __start___sancov_cntrs[];
[[gnu::weak]] extern uint8_t __stop___sancov_cntrs[];
}

namespace lockstep::fuzz {
namespace {

// Raises each of `highest` to its counter.
void keep_highest(std::span<uint8_t> highest, std::span<const uint8_t> counters) {
  for (size_t i = 0; i < highest.size(); ++i) highest[i] = std::max(highest[i], counters[i]);
}

}  // namespace

Coverage::Coverage(bool only_scopes)
    : only_scopes_(only_scopes),
      counters_(__start___sancov_cntrs, __stop___sancov_cntrs),
      scoped_(counters_.size()),
      reached_(counters_.size()) {}

Coverage::Scope::Scope(Coverage& coverage) : coverage_(coverage) {
  if (coverage.only_scopes_) std::ranges::fill(coverage.counters_, 0);
}

Coverage::Scope::~Scope() { keep_highest(coverage_.scoped_, coverage_.counters_); }

void Coverage::note(uint64_t feature) {
  is_new_ |= features_.insert(feature).second;
  if (!scoped_.empty()) scoped_[feature % scoped_.size()] = 1;
}

size_t Coverage::finish_input() {
  was_new_ = std::exchange(is_new_, false);
  if (only_scopes_) std::ranges::copy(scoped_, counters_.begin());
  std::ranges::fill(scoped_, 0);
  keep_highest(reached_, counters_);
  uint32_t edges = 0;
  for (const uint8_t count : reached_) edges += count != 0 ? 1 : 0;
  return features_.empty() ? edges : features_.size();
}

}  // namespace lockstep::fuzz
