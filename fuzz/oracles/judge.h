// What the oracles of all modes share while they judge one input.
//
// The cheap oracles run on every case. The dear ones run on the share that the case's seed picks, so that a case
// always gets the same ones, and a thorough run is a superset of an ordinary one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fuzz/oracles/oracles.h"
#include "smt/check.h"

namespace lockstep::fuzz {

// Nothing if all is well.
using Verdict = std::optional<Failure>;

// Two shaders, and what AFTER may do.
struct Pair {
  const Shader& before;
  const Shader& after;
  Contract contract;
  Target target;
  Assumptions assumptions = {};

  CompareOptions compare_options() const;
};

struct Judge {
  const Settings& settings;
  Tally& tally;
  Coverage& coverage;
  const StageObserver& on_stage;
  Equipment& equipment;
  uint64_t seed = 0;
  std::string_view subject;

  // From here on, failures and counts are that subject's.
  void begin(std::string_view next_subject);
  void count(Count what) const { tally.add(subject, what); }
  // Whether this case is among those that get some dear oracle, which `salt` stands for.
  bool one_in(uint64_t many, uint64_t salt) const;

  Failure failure(std::string cause, std::string oracle, std::string details) const;
  Failure blamed(Failure found) const;
  Failure difference(std::string cause, std::string oracle, const Pair& pair, Counterexample found) const;

  std::optional<Counterexample> search(const Pair& pair, bool all_trials) const;
  Result<smt::CheckResult> check(const Pair& pair, bool solver_only) const;
  // Asks the interpreter, and then the checker if `prove`.
  Verdict same_meaning(const Pair& pair, bool prove) const;
};

Verdict on_passes(Judge& judge, const Case& input);
Verdict on_twins(Judge& judge, const Case& input);
Verdict on_mutants(Judge& judge, const Case& input);
// For export, and for someone else's compiler or driver, which it hands on to these.
Verdict on_module(Judge& judge, const Case& input);
Verdict on_compiler(Judge& judge, const Case& input, const spirv::Words& module, const Shader* imported);
Verdict on_device(Judge& judge, const Case& input, const spirv::Words& module, const Shader& imported);

struct BugReport;
void attach(Failure& failure, const BugReport& report);

}  // namespace lockstep::fuzz
