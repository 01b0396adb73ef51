// The order in which the checker tries things, from cheap to dear, and the verdict that it draws.
#include "smt/check.h"

#include <pthread.h>

#include <algorithm>
#include <functional>

#include "smt/attempt.h"
#include "smt/interface/interface.h"
#include "smt/precision.h"
#include "smt/witness.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Walking a term recurses. Shallow ones fit the caller's stack; for the rest the check starts again on a large one.
constexpr uint32_t kShallowDepth = 1000;
constexpr uint32_t kDeepDepth = 300000;
constexpr size_t kDeepStackBytes = size_t{400} << 20;

constexpr uint32_t kModerateEffort = 1000000;
constexpr uint32_t kUnlimitedEffort = 0;
constexpr int kMaxConstantTrips = 256;
constexpr std::array kUnrollings = {4, 16};
constexpr int kFirstTrials = 48;
constexpr int kLaterTrials = 400;

bool reads_builtin(const Shader& shader, std::string_view name) {
  return std::ranges::any_of(shader.variables(), [&](const auto& variable) { return variable->builtin == name; });
}

class Checker {
 public:
  Checker(const Shader& before, const Shader& after, const CheckOptions& options, Budget& budget)
      : options_(options),
        budget_(budget),
        terms_(budget),
        solver_(terms_, options.dump_directory),
        simulation_(terms_),
        sizes_(options.subgroup_size != 0 ? SubgroupSizes{options.subgroup_size, options.subgroup_size}
                                          : SubgroupSizes{kMinLanes, options.target.max_subgroup_size}),
        context_{terms_, solver_, simulation_, options.contract, sizes_, [this](int size) { replay(size); }},
        before_{before, narrowing(before), {}},
        after_{after, narrowing(after), {}},
        comparing_{options.contract,  options.target, options.assumptions,
                   before_.narrowing, sizes_.least,   sizes_.most} {}

  // `obstacle` rules out a proof, but not a counterexample.
  CheckResult run(const std::string& obstacle) {
    try {
      if (obstacle.empty()) {
        search();
      } else {
        result_.reason = obstacle;
        test(0, kFirstTrials + kLaterTrials);
      }
    } catch (const Counterexample& found) {
      refute(found);
    } catch (const Unmodelled& unmodelled) {
      result_ = {.verdict = Verdict::kUnsupported, .reason = unmodelled.feature};
    } catch (const Exhausted& exhausted) {
      if (exhausted.cause == Exhausted::Cause::kDepth && budget_.depth() == kShallowDepth) throw;
      if (result_.verdict == Verdict::kUnknown) result_.reason = describe(exhausted);
    }
    result_.gains_permission &= result_.verdict == Verdict::kUnknown;
    result_.queries = solver_.queries();
    return std::move(result_);
  }

 private:
  NarrowingMap narrowing(const Shader& shader) const {
    return options_.contract.as_written ? NarrowingMap() : permitted_narrowing(shader);
  }

  std::string describe(Exhausted exhausted) const {
    if (exhausted.cause == Exhausted::Cause::kTime) return cat("ran out of time (", options_.timeout_seconds, " s)");
    if (exhausted.cause == Exhausted::Cause::kMemory)
      return cat("ran out of memory (", options_.memory_megabytes, " MB)");
    return cat("a value depends on a chain of more than ", kDeepDepth, " operations");
  }

  EncodeOptions plain_encoding() const {
    const auto read = [&](std::string_view name) {
      return reads_builtin(before_.shader, name) || reads_builtin(after_.shader, name);
    };
    return {options_.contract, options_.target, options_.assumptions, sizes_,
            read("LocalInvocationId") || read("LocalInvocationIndex") || read("WorkgroupId") || read("NumWorkgroups")};
  }

  // The other ways to encode, given what the plain one met.
  static std::vector<EncodeOptions> variations(const EncodeOptions& plain, const Attempt& seen) {
    std::vector<EncodeOptions> ways = {plain};
    if (seen.has_uniform_rewrite) ways.emplace_back(plain).rewrite_uniform = true;
    if (seen.has_loops) {
      EncodeOptions last = ways.back();
      last.unroll_constant = kMaxConstantTrips;
      ways.push_back(last);
      last.closed_forms = true;
      last.unroll_constant = 1;
      ways.push_back(last);
      last.closed_forms = last.guess_constants = false;
      ways.push_back(last);
    }
    return ways;
  }

  void search() {
    const Attempt first = attempt(plain_encoding(), kStructureOnly);
    if (first.proved) return;
    std::vector<EncodeOptions> ways = variations(plain_encoding(), first);
    if (first.has_uniform_rewrite && attempt(ways[1], kStructureOnly).proved) return;
    test(0, kFirstTrials);
    for (size_t i = first.has_uniform_rewrite ? 2 : 1; i < ways.size(); ++i) {
      if (attempt(ways[i], kStructureOnly).proved) return;
    }
    std::vector<EncodeOptions> promising;
    for (const EncodeOptions& way : ways) {
      const Attempt outcome = attempt(way, kModerateEffort);
      if (outcome.proved) return;
      if (outcome.gave_up) promising.push_back(way);
      if (result_.reason.empty()) {
        result_.reason = outcome.obstacle;
        result_.gains_permission = outcome.gains_permission;
      }
      if (&way == ways.data()) test(kFirstTrials, kLaterTrials);
    }
    if (first.has_loops && unroll(ways[first.has_uniform_rewrite ? 1 : 0])) return;
    for (const EncodeOptions& way : promising) {
      const Attempt outcome = attempt(way, kUnlimitedEffort);
      if (outcome.proved) return;
      if (result_.verdict == Verdict::kUnknown && &way == promising.data()) result_.reason = outcome.obstacle;
    }
  }

  // True if that gave a proof, because no loop runs longer.
  bool unroll(EncodeOptions way) {
    const std::string why = result_.reason;
    for (const int trips : kUnrollings) {
      way.unroll_all = trips + 1;  // The last time round only finds that the loop is over.
      const Attempt outcome = attempt(way, kModerateEffort);
      if (!outcome.proved) return false;
      result_.stage = "unrolled";
      if (!outcome.cut_short) return true;
      result_.verdict = Verdict::kBounded;
      result_.reason = cat("no difference within ", trips, " iterations of each loop; beyond that, ", why);
    }
    return false;
  }

  Attempt attempt(const EncodeOptions& way, uint32_t effort) {
    Attempt outcome = attempt_proof(context_, before_, after_, way, effort);
    if (outcome.proved && !outcome.cut_short) conclude_proved(outcome.facts);
    return outcome;
  }

  void conclude_proved(const std::vector<Term>& facts) {
    constexpr std::array kStages = {"terms", "abstract", "refined"};
    result_.verdict = Verdict::kProved;
    result_.stage = kStages[static_cast<size_t>(context_.means)];
    const std::string lanes =
        sizes_.least == sizes_.most ? cat("size ", sizes_.most) : cat("sizes ", sizes_.least, " to ", sizes_.most);
    result_.reason = cat("under the ", options_.contract.name(), " contract, for subgroup ", lanes);
    result_.vacuous = is_vacuous(facts);
    if (result_.vacuous) {
      result_.reason = cat("vacuously: on every input ",
                           options_.assumptions.ranges.empty() ? "" : "that the assumptions admit, if there is one, ",
                           "BEFORE has undefined behaviour or does not end");
    }
  }

  bool is_vacuous(const std::vector<Term>& facts) {
    const auto is_empty = [](const Assumptions::Range& range) { return !(range.low <= range.high); };
    if (std::ranges::any_of(options_.assumptions.ranges, is_empty)) return true;
    if (facts.empty() || has_run_) return false;
    CompareOptions once = comparing_;
    once.max_subgroup_size = once.min_subgroup_size;
    for (const Fill fill : {Fill::kZero, Fill::kSmall}) {
      const Inputs inputs{.subgroup_size = sizes_.least, .active = 1, .fill = fill};
      if (compare(before_.shader, before_.shader, inputs, once).outcome != Comparison::Outcome::kNoAnswer) return false;
    }
    return solver_.solve({.assertions = facts, .effort = kModerateEffort}) == Answer::kUnsatisfiable;
  }

  void test(int first, int count) {
    constexpr int kBatch = 8;
    for (int at = first; at < first + count && !options_.solver_only; at += kBatch) {
      budget_.check_time();
      const Search search = search_difference(before_.shader, after_.shader, comparing_, 0, at, kBatch);
      has_run_ = has_run_ || search.answered > 0;
      if (!search.found) continue;
      result_.stage = "testing";
      throw Counterexample(*search.found);
    }
  }

  void replay(int expanded_size) {
    for (const Inputs& inputs : witnesses(terms_, solver_, sizes_, expanded_size)) {
      const Comparison comparison = compare(before_.shader, after_.shader, inputs, comparing_);
      if (comparison.outcome != Comparison::Outcome::kDifferent) continue;
      result_.stage = context_.means == Means::kRefined ? "refined" : "abstract";
      throw Counterexample(comparison.counterexample);
    }
  }

  void refute(const Counterexample& found) {
    result_.verdict = Verdict::kRefuted;
    result_.counterexample = explain(before_.shader, after_.shader, found, comparing_);
    result_.reason = result_.counterexample->summary;
  }

  const CheckOptions& options_;
  Budget& budget_;
  Terms terms_;
  Solver solver_;
  Simulation simulation_;
  SubgroupSizes sizes_;
  ProofContext context_;
  Subject before_;
  Subject after_;
  CompareOptions comparing_;
  bool has_run_ = false;  // BEFORE has ended without undefined behaviour on some input.
  CheckResult result_;
};

bool run_on_large_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kDeepStackBytes);
  pthread_t thread{};
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  const bool started = pthread_create(&thread, &attributes, start, &work) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(thread, nullptr);
  return started;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 5> kNames = {"proved", "refuted", "bounded", "unknown", "unsupported"};
  return kNames[static_cast<size_t>(verdict)];
}

int exit_code(Verdict verdict) {
  if (verdict == Verdict::kProved) return 0;
  return verdict == Verdict::kRefuted ? 1 : 3;
}

Result<CheckResult> check(const Shader& before, const Shader& after, const CheckOptions& options) {
  Budget budget(options.timeout_seconds, options.memory_megabytes, kShallowDepth);
  const Result<std::string> obstacle = compare_interfaces(before, after, options.contract);
  if (!obstacle) return std::unexpected(obstacle.error());
  Result<std::vector<std::string>> assumptions = describe_assumptions(before, options.assumptions);
  if (!assumptions) return std::unexpected(assumptions.error());

  Result<CheckResult> result = CheckResult{.reason = "ran out of memory for the stack"};
  bool too_deep = false;
  const auto work = [&] {
    try {
      result = Checker(before, after, options, budget).run(*obstacle);
    } catch (const Exhausted& exhausted) {
      too_deep = exhausted.cause == Exhausted::Cause::kDepth;
      result = CheckResult{.reason = "ran out of time or memory"};
    } catch (const std::bad_alloc&) {
      result = CheckResult{.reason = "ran out of memory"};
    } catch (const Error& error) {
      result = std::unexpected(error);
    }
  };
  work();
  if (too_deep) {
    budget.allow_depth(kDeepDepth);
    run_on_large_stack(work);
  }
  if (result) {
    result->assumptions = std::move(*assumptions);
    result->seconds = budget.elapsed();
  }
  return result;
}

}  // namespace lockstep::smt
