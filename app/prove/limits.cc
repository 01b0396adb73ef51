#include "app/prove/limits.h"

#include <utility>

namespace lockstep::prove {
namespace {

constexpr double kOverrun = 1.1;

}  // namespace

HardLimits::HardLimits(const smt::CheckOptions& options, std::function<int(const std::string&)> give_up)
    : options_(options),
      watchdog_(
          kOverrun * (options.timeout_seconds - options.seconds_spent), kOverrun * options.memory_megabytes,
          [this, give_up = std::move(give_up)](Watchdog::Limit limit) {
            return give_up(limit == Watchdog::Limit::kTime ? smt::out_of_time(options_) : smt::out_of_memory(options_));
          }) {}

smt::CheckOptions HardLimits::left(smt::CheckOptions options) const {
  options.seconds_spent += monotonic_seconds() - start_;
  options.megabytes_spent = static_cast<int>(resident_megabytes());
  return options;
}

}  // namespace lockstep::prove
