// The checker: does AFTER refine BEFORE? It looks at nothing but the two shaders, which must be valid.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/contract.h"
#include "ir/interp/compare/compare.h"
#include "ir/shader.h"
#include "ir/specialisation.h"
#include "ir/target.h"
#include "smt/where.h"
#include "support/result.h"

namespace lockstep::smt {

enum class Verdict : uint8_t { kProved, kRefuted, kBounded, kUnknown, kUnsupported };

std::string_view to_string(Verdict verdict);
int exit_code(Verdict verdict);

struct CheckOptions {
  Contract contract = Contract::float_shader();
  Target target;
  Assumptions assumptions;
  int subgroup_size = 0;  // 0: every power of two from 4 to the target's largest.
  double timeout_seconds = 10;
  int memory_megabytes = 2048;
  std::string dump_directory;  // If given, each query is written there as SMT-LIB.
  // For testing the checker itself: no trials on random values, so that only the solver's models can refute.
  bool solver_only = false;
  // AFTER must also have no undefined behaviour on any input, races and divergent barriers aside.
  bool require_defined = false;
  // What reading the shaders has taken of the two limits.
  double seconds_spent = 0;
  int megabytes_spent = 0;
  // Reads the two shaders again with these values. If it is given, sizes that a proof cannot leave open are sampled.
  std::function<Result<std::pair<Shader, Shader>>(const Specialisation&)> read_again = {};
};

struct CheckResult {
  Verdict verdict = Verdict::kUnknown;
  // One line. For proved, the contract and subgroup sizes; for bounded, the iterations; otherwise the cause.
  std::string reason;
  std::vector<std::string> assumptions;  // What the verdict takes for granted, in words.
  // With proved: BEFORE has undefined behaviour on every input, leaves only undefined results, or writes nothing.
  // `reason` says which.
  bool vacuous = false;
  // With unknown: the two are equal as written, but AFTER leaves a choice that BEFORE does not.
  bool gains_permission = false;
  std::optional<Counterexample> counterexample;  // With refuted: replayed and explained.
  std::string stage;  // What decided: "terms", "interface", "testing", "abstract", "refined" or "unrolled".
  int queries = 0;
  double seconds = 0;
  std::vector<std::string> warnings = {};  // With proved: why it may cover less than it seems to.

  std::optional<Where> where = std::nullopt;  // With unknown and bounded.

  // The ids of the specialisation constants that a size depends on, and whether a proof covers every value of them.
  std::set<uint32_t> size_constants = {};
  bool holds_for_all_sizes = true;

  // Its counterexample has inputs.
  bool has_run() const { return counterexample && counterexample->kind != Counterexample::Kind::kInterface; }
};

// The reason that a check gives when it reaches that limit.
std::string out_of_time(const CheckOptions& options);
std::string out_of_memory(const CheckOptions& options);

// Fails only on bad input: interfaces that do not match, or an assumption that names nothing, does not fit or
// contradicts another.
Result<CheckResult> check(const Shader& before, const Shader& after, const CheckOptions& options = {});
// Fails as that does for interfaces that do not match.
Result<> require_comparable(const Shader& before, const Shader& after, const Contract& contract);
// check() without CheckOptions::read_again.
Result<CheckResult> check_as_sized(const Shader& before, const Shader& after, const CheckOptions& options);

}  // namespace lockstep::smt
