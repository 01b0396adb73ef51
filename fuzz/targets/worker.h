// What a fuzzing process does with each input, whichever engine chose it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fuzz/oracles/oracles.h"

namespace lockstep::fuzz {

// Within a campaign's directory.
inline constexpr std::string_view kTallyFile = "/work/tally";
inline constexpr std::string_view kInbox = "/inbox/";

class Worker {
 public:
  static Result<Worker> start(Settings settings);

  const Settings& settings() const { return settings_; }
  // In a campaign, a failure is counted, the first few of its kind are put in the inbox, and fuzzing goes on.
  // Otherwise the failure is written to stderr, in the form that read_failure() reads, and the process aborts.
  // Returns whether the input has made a compiler or a driver do something new.
  bool test(std::string_view input);

 private:
  Worker(Settings settings, Tally tally);
  bool is_worth_triage(const Failure& failure, uint64_t hash);

  Settings settings_;
  Tally tally_;
  Coverage coverage_;
  std::shared_ptr<Equipment> equipment_;
};

// Whether the findings of this mode are told apart by their reduced shaders, since they all have one subject.
constexpr bool splits_by_shader(Mode mode) { return !runs_passes(mode) && !takes_bytes(mode); }

// Makes sense of the output of a worker outside a campaign that died: by an oracle, an assertion or a sanitizer.
Failure read_failure(std::string_view output, bool timed_out);
// Whether such a worker got as far as its input, and was not then failed by a sanitizer that cannot work here.
bool has_tested(std::string_view output);

}  // namespace lockstep::fuzz
