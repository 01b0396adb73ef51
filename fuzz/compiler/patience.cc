#include "fuzz/compiler/patience.h"

#include <algorithm>

namespace lockstep {
namespace {

constexpr double kTimesEmpty = 200;
constexpr double kTimesUsual = 20;
constexpr double kShareOfHangs = 0.05;  // Of the time that the compiler works.

}  // namespace

Patience::Patience(double limit, double empty_seconds)
    : seconds_(std::min(limit, std::max(kLeastSeconds, kTimesEmpty * empty_seconds))), worked_(empty_seconds) {}

double Patience::seconds_for(size_t words) const {
  if (waited_ <= kShareOfHangs * worked_) return seconds_;
  const double usual = worked_ * std::max(1 / runs_, static_cast<double>(words) / words_);
  return std::min(seconds_, kTimesUsual * usual);
}

void Patience::note_result(size_t words, double seconds) {
  worked_ += seconds;
  runs_ += 1;
  words_ += static_cast<double>(words);
}

}  // namespace lockstep
