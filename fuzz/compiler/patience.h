// How long to wait for a compiler before suspecting a hang.
#pragma once

#include <cstddef>

namespace lockstep {

class Patience {
 public:
  // No hang is suspected before this.
  static constexpr double kLeastSeconds = 3;

  // `limit` is the user's, and `empty_seconds` what an empty shader takes.
  Patience(double limit, double empty_seconds);

  // A run that takes longer is a failure. Only a finding's last replay waits for the whole limit.
  double seconds() const { return seconds_; }
  // The same, while hangs have had no more than their share of the time. Otherwise it is far less, and a run that takes
  // longer is dropped, so that one common hang does not take the time of all other inputs.
  double seconds_for(size_t words) const;

  void note_result(size_t words, double seconds);
  void note_hang(double seconds) { waited_ += seconds; }

 private:
  double seconds_;
  double waited_ = 0;
  // Of the runs that ended by themselves, the empty one among them.
  double worked_;
  double runs_ = 1;
  double words_ = 1;
};

}  // namespace lockstep
