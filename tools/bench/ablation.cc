#include "tools/bench/ablation.h"

#include <algorithm>

#include "smt/attempt.h"
#include "smt/refine/choices.h"
#include "smt/refine/lane_expansion.h"
#include "smt/witness.h"

namespace lockstep::bench {
namespace {

using namespace smt;

constexpr int kTrips = 8;
constexpr int kTrials = 448;
constexpr int kMegabytes = 2048;
constexpr uint32_t kDepth = 5000;
constexpr Contract kContract = Contract::float_exact();

class DirectChecker {
 public:
  DirectChecker(Stages stages, const Shader& before, const Shader& after, double seconds)
      : stages_(stages),
        budget_(seconds, kMegabytes, kDepth),
        terms_(budget_, stages != Stages::kDirect),
        before_{before},
        after_{after} {}

  Verdict run() {
    const EncodeOptions way{.contract = kContract, .sizes = sizes_, .unroll_all = kTrips + 1};
    Simulation simulation(terms_);
    ProofContext context{terms_, solver_, simulation, kContract, sizes_, [](int) {}};
    const Attempt matched =
        stages_ != Stages::kDirect ? attempt_proof(context, before_, after_, way, kStructureOnly) : Attempt();
    if (matched.proved && !matched.cut_short) return Verdict::kProved;
    if (stages_ == Stages::kTesting &&
        search_difference(before_.shader, after_.shader, comparing_, 0, 0, kTrials).found)
      return Verdict::kRefuted;
    return matched.proved ? Verdict::kBounded : ask_solver(way);
  }

 private:
  Verdict ask_solver(const EncodeOptions& way) {
    const Encoding before = encode(terms_, before_, way, {});
    const Encoding after = encode(terms_, after_, way, {}, &before);
    const Term cut_short = terms_.any(before.cut_short, after.cut_short);
    const Goals goals = collect_goals(terms_, before, after, {}, true);
    if (!goals.mismatch.empty()) return Verdict::kUnknown;
    Cone kept(terms_);
    for (const Goal& goal : goals.list) {
      for (const Term term : {goal.given, goal.after}) kept.add(term);
    }
    Rewriter settler = make_settler(terms_, kept, Settling::kAsWritten);
    Rewriter taint = make_taint(terms_);
    for (const Goal& goal : goals.list) {
      std::vector<Term> assertions = lane_facts(terms_, sizes_);
      for (const Term fact : std::span(before.facts).first(goal.facts)) assertions.push_back(settler(fact));
      assertions.insert(assertions.end(), {terms_.negate(cut_short), violation_of(terms_, goal, settler, taint)});
      if (const Verdict verdict = decide(assertions); verdict != Verdict::kProved) return verdict;
    }
    return solve({cut_short}, 0) == Verdict::kProved ? Verdict::kProved : Verdict::kBounded;
  }

  Verdict decide(const std::vector<Term>& assertions) {
    Cone cone(terms_);
    for (const Term assertion : assertions) cone.add(assertion);
    if (std::ranges::none_of(cone.members(), [&](Term term) { return LaneExpansion::can_expand(terms_[term]); }))
      return solve(assertions, 0);
    for (int size = sizes_.least; size <= sizes_.most; size *= 2) {
      const Verdict verdict = solve(expand_query(terms_, assertions, size), size);
      if (verdict != Verdict::kProved) return verdict;
    }
    return Verdict::kProved;
  }

  Verdict solve(std::vector<Term> assertions, int size) {
    const Answer answer = solver_.solve({.assertions = std::move(assertions), .all_precise = true});
    if (answer != Answer::kSatisfiable) return answer == Answer::kUnsatisfiable ? Verdict::kProved : Verdict::kUnknown;
    const auto differs = [&](const Inputs& inputs) {
      return compare(before_.shader, after_.shader, inputs, comparing_).outcome == Comparison::Outcome::kDifferent;
    };
    return std::ranges::any_of(witnesses(terms_, solver_, sizes_, size), differs) ? Verdict::kRefuted
                                                                                  : Verdict::kUnknown;
  }

  Stages stages_;
  Budget budget_;
  Terms terms_;
  Solver solver_{terms_, ""};
  CompareOptions comparing_{.contract = kContract};
  SubgroupSizes sizes_{kMinLanes, comparing_.target.max_subgroup_size};
  Subject before_;
  Subject after_;
};

}  // namespace

Verdict check_with(Stages stages, const Shader& before, const Shader& after, double timeout_seconds) {
  try {
    return DirectChecker(stages, before, after, timeout_seconds).run();
  } catch (const Exhausted&) {
    return Verdict::kUnknown;
  }
}

}  // namespace lockstep::bench
