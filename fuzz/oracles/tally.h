// Counters that all the processes of a campaign share through one mapped file, so that a killed worker loses none.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep::fuzz {

// The five verdicts are in the order of smt::Verdict.
enum class Count : uint8_t { kRuns, kChanged, kCompared, kProved, kRefuted, kBounded, kUnknown, kUnsupported, kHits };
inline constexpr auto kCountNames = std::to_array<std::string_view>(
    {"runs", "changed", "compared", "proved", "refuted", "bounded", "unknown", "unsupported", "failures"});

// The row of all inputs. Its kChanged counts the valid ones.
inline constexpr std::string_view kInputsRow = "all inputs";

// Its kHits is the most edges that a worker has reached. Workers share a corpus, so they differ little.
inline constexpr std::string_view kEdgesRow = "all edges";

class Tally {
 public:
  // Counters of this process and of those that it forks.
  Tally();
  // Zeroes the file first if `reset`.
  static Result<Tally> open(const std::string& path, bool reset);

  // A row is named after a pass or a finding. Returns the new count.
  uint64_t add(std::string_view row, Count count);
  void raise(std::string_view row, Count count, uint64_t at_least);
  uint64_t get(std::string_view row, Count count) const;

 private:
  struct Row {
    std::atomic<uint64_t> key;
    std::array<std::atomic<uint64_t>, kCountNames.size()> counts;
  };
  using Rows = std::array<Row, 512>;

  explicit Tally(void* mapping);
  Row& find(std::string_view name) const;

  std::shared_ptr<Rows> rows_;
};

}  // namespace lockstep::fuzz
