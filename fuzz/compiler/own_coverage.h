// The edges that a compiler reaches, if it was built for AFL++ or with SanitizerCoverage's trace-pc-guard.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "support/directories.h"
#include "support/result.h"

namespace lockstep {

class OwnCoverage {
 public:
  OwnCoverage();
  ~OwnCoverage();
  OwnCoverage(const OwnCoverage&) = delete;
  OwnCoverage& operator=(const OwnCoverage&) = delete;

  // What tells the compiler where to leave them. One without coverage ignores it.
  const std::vector<std::string>& environment() const { return environment_; }
  // Visits a number for each edge of the runs since the last call.
  void collect(const std::function<void(uint64_t)>& visit);

 private:
  Result<TemporaryDirectory> dumps_;
  std::span<uint64_t> map_;
  std::vector<std::string> environment_;
};

}  // namespace lockstep
