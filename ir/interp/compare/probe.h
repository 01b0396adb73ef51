// What a guided search learns from one run: which ways its tests and selections went, and how near they came to
// another.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "ir/interp/machine/settings.h"

namespace lockstep::interp {

class Probe final : public Observer {
 public:
  // A comparison that has only ever gone one way, with the operands that came nearest to the other.
  struct Stuck {
    Scalar left;
    Scalar right;
  };

  void begin_run();
  // Whether the run did something that none before it did. A run that does not count still says, but teaches nothing.
  bool end_run(bool counts);
  const std::vector<Stuck>& stuck() const { return stuck_; }

  void on_value(LaneDomain& domain, const Instr& instr, std::span<const Operand> sources, const Words& value) override;
  void on_operands(LaneDomain& domain, const Instr& instr, std::span<const Words> sources) override;
  void on_access(const Instr& /*instr*/, const Place& /*place*/, int /*lane*/, int /*component*/) override {}

 private:
  static constexpr uint8_t kFar = UINT8_MAX;

  struct Site {
    uint32_t seen = 0;        // A bit for each class of result, and for each order of magnitude of its count.
    uint8_t distance = kFar;  // The logarithm of the least gap between its operands.
    uint32_t run = 0;
    uint32_t count = 0;
    uint32_t now = 0;
    uint8_t distance_now = kFar;
    Stuck nearest = {};
  };

  Site& site_of(const Instr& instr);

  std::unordered_map<const Instr*, Site> sites_;
  std::vector<Site*> visited_;
  std::vector<Stuck> stuck_;
  uint32_t run_ = 0;
};

}  // namespace lockstep::interp
