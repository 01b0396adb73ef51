// The order in which the checker tries things, from cheap to dear, and the verdict that it draws.
#include "smt/check.h"

#include <pthread.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "ir/access.h"
#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "ir/overlap.h"
#include "smt/attempt.h"
#include "smt/definedness.h"
#include "smt/interface/assumed.h"
#include "smt/interface/interface.h"
#include "smt/precision.h"
#include "smt/refuter.h"
#include "smt/reshaping.h"
#include "smt/witness.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Walking a term recurses. Shallow ones fit the caller's stack; for the rest the check starts again on a large one.
constexpr uint32_t kShallowDepth = 1000;
constexpr uint32_t kDeepDepth = 300000;
constexpr size_t kDeepStackBytes = size_t{400} << 20;

constexpr double kPatienceSeconds = 0.1;
constexpr uint32_t kModerateEffort = 1000000;
constexpr uint32_t kUnlimitedEffort = 0;
constexpr size_t kTinyShader = 32;
constexpr size_t kLargeShader = 400;
constexpr int kMaxConstantTrips = 256;
constexpr std::array kUnrollings = {4, 16};

bool reads_builtin(const Shader& shader, std::string_view name) {
  return std::ranges::any_of(shader.variables(), [&](const auto& variable) { return variable->builtin == name; });
}

// Its integer quotients, and its remainders.
std::pair<ptrdiff_t, ptrdiff_t> count_divisions(const Shader& shader) {
  std::pair<ptrdiff_t, ptrdiff_t> counts;
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->info().has(kDivisionOp))
        ++(instr->op == Op::kUdiv || instr->op == Op::kIdiv ? counts.first : counts.second);
    }
  }
  return counts;
}

std::set<std::string> buffers_with_several_arrays(const Shader& before, const Shader& after) {
  std::map<std::string, RunTimeArray> first;
  std::set<std::string> several;
  for (const Shader* shader : {&before, &after}) {
    for (const auto& variable : shader->variables()) {
      const std::optional<RunTimeArray> array = run_time_array(*variable);
      if (array && first.try_emplace(variable->space(), *array).first->second != *array)
        several.insert(variable->space());
    }
  }
  return several;
}

SubgroupSizes subgroup_sizes(const Shader& before, const Shader& after, const CheckOptions& options) {
  if (options.subgroup_size != 0) return {options.subgroup_size, options.subgroup_size};
  SubgroupSizes sizes{kMinLanes, options.target.max_subgroup_size};
  for (const Shader* shader : {&before, &after}) {
    for (int size = kMinLanes; size <= kMaxLanes; size *= 2) {
      const auto says = [&](std::string_view name) {
        return std::ranges::contains(shader->attributes, Attribute{std::string(name), cat(size)});
      };
      if (says(kLeastLanesAttribute)) sizes.least = std::max(sizes.least, size);
      if (says(kMostLanesAttribute)) sizes.most = std::min(sizes.most, size);
    }
  }
  return {std::min(sizes.least, sizes.most), sizes.most};
}

// What the reading of the two had to take for granted.
std::set<std::string> assumed_in_reading(const Shader& before, const Shader& after) {
  std::set<std::string> all;
  for (const Shader* shader : {&before, &after}) {
    for (const Attribute& attribute : shader->attributes) {
      if (attribute.name == kAssumedAttribute) all.insert(attribute.value);
    }
  }
  return all;
}

// A counterexample that is ready to be shown.
struct Explained {
  Counterexample found;
};

class Checker {
 public:
  Checker(const Shader& before, const Shader& after, const CheckOptions& options, Budget& budget,
          std::set<uint32_t> free_constants, const InterfaceChanges& changes)
      : options_(options),
        budget_(budget),
        terms_(budget),
        solver_(terms_, options.dump_directory),
        simulation_(terms_),
        sizes_(subgroup_sizes(before, after, options)),
        context_{terms_, solver_, simulation_, options.contract, sizes_, [this](int size) { replay(size); }},
        before_{before, narrowing(before), {}},
        after_{after, narrowing(after), {}},
        refuter_(before, after,
                 {.contract = options.contract,
                  .target = options.target,
                  .assumptions = options.assumptions,
                  .narrowing = before_.narrowing,
                  .min_subgroup_size = sizes_.least,
                  .max_subgroup_size = sizes_.most,
                  .after_narrowing = after_.narrowing},
                 budget),
        free_constants_(std::move(free_constants)),
        changes_(changes),
        granules_(find_granules(std::array{&before, &after})) {}

  CheckResult run() {
    bool ran_out = false;
    try {
      if (!changes_.fault.empty()) refute_interface(changes_.fault);
      if (changes_.obstacle.empty() && changes_.float_mode.empty()) {
        if (!options_.solver_only) budget_.share(kPatienceSeconds, [this] { return search_meanwhile(); });
        if (options_.require_defined) require_defined();
        search();
      } else {
        result_.reason = changes_.obstacle;
        for (const auto step : {&Refuter::try_first, &Refuter::try_more, &Refuter::explore}) test(step);
        if (!changes_.float_mode.empty()) refute_interface(changes_.float_mode);
      }
    } catch (const Counterexample& found) {
      refute(found);
    } catch (const Explained& explained) {
      result_.verdict = Verdict::kRefuted;
      result_.reason = explained.found.summary;
      result_.counterexample = explained.found;
    } catch (const Unmodelled& unmodelled) {
      result_ = {.verdict = Verdict::kUnsupported, .reason = unmodelled.feature};
    } catch (const Exhausted& exhausted) {
      if (exhausted.cause == Exhausted::Cause::kDepth && budget_.depth() == kShallowDepth) throw;
      if (result_.verdict == Verdict::kUnknown) result_.reason = describe(exhausted);
      ran_out = true;
    }
    budget_.share(0, nullptr);
    const bool would_pass = result_.verdict == Verdict::kProved || result_.verdict == Verdict::kBounded;
    if (would_pass && definedness_ && !definedness_->proved) {
      result_ = {.reason = definedness_->obstacle};
      stuck_ = {definedness_->subject};
    }
    if (result_.verdict == Verdict::kProved && definedness_) {
      result_.reason += "; and AFTER has no undefined behaviour";
      result_.assumptions = definedness_->assumptions;
    }
    if (result_.verdict == Verdict::kUnknown || result_.verdict == Verdict::kBounded) {
      if (stuck_.subject.empty()) stuck_.subject = changes_.obstacle.empty() ? "the whole shader" : "the interface";
      result_.where = diagnose(terms_, stuck_, before_.shader, refuter_.tally(), refuter_.options(), ran_out);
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
    if (exhausted.cause == Exhausted::Cause::kTime) return out_of_time(options_);
    if (exhausted.cause == Exhausted::Cause::kMemory) return out_of_memory(options_);
    return cat("a value depends on a chain of more than ", kDeepDepth, " operations");
  }

  EncodeOptions plain_encoding() const {
    const auto read = [&](std::string_view name) {
      return reads_builtin(before_.shader, name) || reads_builtin(after_.shader, name);
    };
    EncodeOptions plain{
        options_.contract,
        options_.target,
        options_.assumptions,
        sizes_,
        read("LocalInvocationId") || read("LocalInvocationIndex") || read("WorkgroupId") || read("NumWorkgroups"),
        before_.shader.vulkan_rules || after_.shader.vulkan_rules,
        before_.shader.vulkan_rules && after_.shader.vulkan_rules,
        buffers_with_several_arrays(before_.shader, after_.shader),
        free_constants_};
    plain.unroll_unmatched = true;
    // Memory that nobody writes is sound at each width by itself, which is cheaper as long as the two agree.
    for (const auto& [group, granule] : granules_) {
      if (granule.is_written || granule.widths_differ) plain.granules[group] = granule.bytes;
    }
    for (const Shader* shader : {&before_.shader, &after_.shader}) {
      plain.has_memory_model |= has_attribute(shader->attributes, kMemoryModelAttribute);
      for (const auto& variable : shader->variables()) plain.has_addresses |= variable->storage == Storage::kMemory;
    }
    plain.halves_round_to_nearest = has_attribute(after_.shader.attributes, cat(kRoundingAttribute, 16));
    plain.least_coherent = changes_.least_coherent;
    const auto [old_quotients, old_remainders] = count_divisions(before_.shader);
    const auto [new_quotients, new_remainders] = count_divisions(after_.shader);
    plain.expands_remainders = (new_quotients - old_quotients) * (new_remainders - old_remainders) < 0;
    return plain;
  }

  // The other ways to encode, given what the plain one met: those that it asks for, the plain one first.
  std::vector<EncodeOptions> called_for(const EncodeOptions& plain, const Attempt& seen) const {
    std::vector<EncodeOptions> ways = {plain};
    if (plain.granules.size() < granules_.size()) {
      for (EncodeOptions& by_bytes = ways.emplace_back(plain); const auto& [group, granule] : granules_)
        by_bytes.granules[group] = granule.bytes;
    }
    if (plain.expands_remainders) ways.emplace_back(plain).expands_remainders = false;
    if (seen.has_uniform_rewrite) ways.emplace_back(EncodeOptions(ways.back())).rewrite_uniform = true;
    if (seen.has_unmatched_effects) ways.emplace_back(EncodeOptions(ways.back())).merges_effects = true;
    if (seen.has_atomics) ways.emplace_back(EncodeOptions(ways.back())).merges_atomics_of_lanes = true;
    return ways;
  }

  // And those that may help with any loop. The last is far dearer than the others on a large shader.
  static std::vector<EncodeOptions> for_loops(EncodeOptions way, const Attempt& seen) {
    std::vector<EncodeOptions> ways;
    if (!seen.has_loops && !seen.has_unrolled) return ways;
    way.unroll_unmatched = false;
    if (seen.has_unrolled) ways.push_back(way);
    EncodeOptions unrolled = way;
    unrolled.unroll_constant = kMaxConstantTrips;
    way.unroll_unmatched = true;
    ways.emplace_back(way).closed_forms = true;
    ways.emplace_back(way).guess_constants = false;
    ways.push_back(unrolled);
    return ways;
  }

  void require_defined() {
    EncodeOptions way = plain_encoding();
    way.unroll_unmatched = false;
    definedness_ = check_definedness(context_, after_, way, refuter_.options());
    if (!definedness_->counterexample) return;
    result_.stage = "testing";
    throw Explained{*definedness_->counterexample};
  }

  void search() {
    const Attempt first = attempt(plain_encoding(), kStructureOnly, &stuck_);
    if (first.proved) return;
    const std::vector<EncodeOptions> near = called_for(plain_encoding(), first);
    const EncodeOptions& usual = near[near.size() - (first.has_atomics ? 2 : 1)];
    const std::vector<EncodeOptions> far = for_loops(usual, first);
    const auto by_structure = [&](std::span<const EncodeOptions> ways) {
      return std::ranges::any_of(ways, [&](const EncodeOptions& way) { return attempt(way, kStructureOnly).proved; });
    };
    std::vector<EncodeOptions> promising;
    const auto by_solver = [&](std::span<const EncodeOptions> ways) {
      return std::ranges::any_of(ways, [&](const EncodeOptions& way) {
        const Attempt outcome = attempt(way, kModerateEffort, &way == near.data() ? &stuck_ : nullptr);
        if (outcome.gave_up) promising.push_back(way);
        if (!outcome.proved && result_.reason.empty()) {
          result_.reason = outcome.obstacle;
          result_.gains_permission = outcome.gains_permission;
        }
        return outcome.proved;
      });
    };
    if (by_structure(std::span(near).subspan(1))) return;
    test(&Refuter::try_first);
    const bool is_large = before_.shader.instruction_count() > kLargeShader;
    if (first.fails_at_loop && !is_large && by_structure(far)) return;
    // The solver settles a tiny shader sooner than a search does.
    if (first.has_loops || before_.shader.instruction_count() > kTinyShader) test(&Refuter::explore);
    EncodeOptions pruned = usual;
    pruned.skips_dead_loops = true;
    if (first.has_loops && by_structure({&pruned, 1})) return;
    if (first.has_loops && first.fails_at_loop && is_large && by_structure(std::span(far).first(far.size() - 1)))
      return;
    const auto by_reshaping = [&] {
      const Attempt outcome = prove_reshaped(context_, before_, after_, usual, kModerateEffort);
      if (outcome.proved) conclude_proved(outcome);
      return outcome.proved;
    };
    const bool is_out_of_step =
        first.has_loops && first.fails_at_loop && measure_fit(context_, before_, after_, usual).out_of_step != 0;
    if (!is_out_of_step && by_solver(std::span(near).first(1))) return;
    test(&Refuter::try_more);
    if (is_out_of_step && (by_reshaping() || by_solver(std::span(near).first(1)))) return;
    test(&Refuter::try_long_runs);
    test(&Refuter::explore);
    if ((!first.fails_at_loop && by_structure(far)) || by_solver(std::span(near).subspan(1)) || by_solver(far)) return;
    if (first.has_loops && !is_out_of_step && by_reshaping()) return;
    if (first.has_loops && unroll(usual)) return;
    test(&Refuter::explore_fully);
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

  Attempt attempt(const EncodeOptions& way, uint32_t effort, Stuck* stuck = nullptr) {
    Attempt outcome = attempt_proof(context_, before_, after_, way, effort, stuck);
    if (outcome.proved && !outcome.cut_short) conclude_proved(outcome);
    return outcome;
  }

  void conclude_proved(const Attempt& proof) {
    constexpr std::array kStages = {"terms", "abstract", "refined"};
    budget_.share(0, nullptr);
    result_.verdict = Verdict::kProved;
    result_.stage = kStages[static_cast<size_t>(context_.means)];
    const std::string lanes =
        sizes_.least == sizes_.most ? cat("size ", sizes_.most) : cat("sizes ", sizes_.least, " to ", sizes_.most);
    result_.reason = cat("under the ", options_.contract.name(), " contract, for subgroup ", lanes);
    const std::string vacuity = find_vacuity(proof);
    result_.vacuous = !vacuity.empty();
    if (result_.vacuous) result_.reason = "vacuously: " + vacuity;
  }

  // Why the proof says nothing, if it does. Warns if it says little.
  std::string find_vacuity(const Attempt& proof) {
    const Definedness seen =
        proof.may_be_undefined ? sample_definedness(before_.shader, refuter_.options()) : Definedness{};
    if (proof.may_be_undefined && seen.defined_results == 0 &&
        solver_.solve({.assertions = proof.facts, .effort = kModerateEffort}) == Answer::kUnsatisfiable) {
      return cat("on every input ",
                 options_.assumptions.ranges.empty() ? "" : "that the assumptions admit, if there is one, ",
                 "BEFORE has undefined behaviour or does not end");
    }
    if (proof.writes_nothing) return "BEFORE writes nothing";
    if (seen.defined_results == 0 && seen.undefined_results > 0)
      return cat("every result of BEFORE was undefined, on all ", seen.runs, " inputs that were sampled");
    if (seen.undefined_runs > 0 && 6 * seen.undefined_runs >= 5 * seen.runs) {
      result_.warnings.push_back(cat("BEFORE had undefined behaviour on ", seen.undefined_runs, " of ", seen.runs,
                                     " sampled inputs, and the proof says nothing of such"));
    }
    return "";
  }

  void test(void (Refuter::*step)()) {
    if (options_.solver_only) return;
    const std::string stage = std::exchange(result_.stage, "testing");
    (refuter_.*step)();
    result_.stage = stage;
  }

  bool search_meanwhile() {
    const std::string stage = std::exchange(result_.stage, "testing");
    const bool has_more = refuter_.explore_a_little();
    result_.stage = stage;
    return has_more;
  }

  void replay(int expanded_size) {
    const std::string stage = std::exchange(result_.stage, context_.means == Means::kRefined ? "refined" : "abstract");
    for (const Inputs& inputs : witnesses(terms_, solver_, sizes_, expanded_size)) refuter_.replay(inputs);
    result_.stage = stage;
  }

  [[noreturn]] void refute_interface(const std::string& fault) {
    result_.stage = "interface";
    throw Counterexample{.inputs = {.active = 0}, .summary = fault, .kind = Counterexample::Kind::kInterface};
  }

  void refute(const Counterexample& found) {
    const bool has_run = found.kind != Counterexample::Kind::kInterface;
    result_.verdict = Verdict::kRefuted;
    result_.counterexample =
        has_run ? explain(before_.shader, after_.shader, found, refuter_.options(), budget_.remaining()) : found;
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
  Refuter refuter_;
  Stuck stuck_;
  std::optional<DefinednessCheck> definedness_;
  std::set<uint32_t> free_constants_;
  const InterfaceChanges& changes_;
  std::map<std::string, Granule> granules_;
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

std::string out_of_time(const CheckOptions& options) {
  return cat("ran out of time (", options.timeout_seconds, " s)");
}

std::string out_of_memory(const CheckOptions& options) {
  return cat("ran out of memory (", options.memory_megabytes, " MB)");
}

int exit_code(Verdict verdict) {
  if (verdict == Verdict::kProved) return 0;
  return verdict == Verdict::kRefuted ? 1 : 3;
}

Result<> require_comparable(const Shader& before, const Shader& after, const Contract& contract) {
  return compare_interfaces(before, after, contract).transform([](const InterfaceChanges&) {});
}

Result<CheckResult> check_as_sized(const Shader& before, const Shader& after, const CheckOptions& options) {
  Budget budget(options.timeout_seconds - options.seconds_spent,
                std::max(1, options.memory_megabytes - options.megabytes_spent), kShallowDepth);
  Result<InterfaceChanges> changes = compare_interfaces(before, after, options.contract);
  if (!changes) return std::unexpected(changes.error());
  Result<Assumed> assumed = review_assumptions(before, after, options.assumptions);
  if (!assumed) return std::unexpected(assumed.error());
  changes->add(false, assumed->obstacle);
  CheckOptions ranged = options;
  ranged.assumptions = with_finite_ranges(before, options.assumptions);
  if (const Result<> fit =
          options.assumptions.finite_inputs ? check_assumptions(before, ranged.assumptions) : Result<>();
      !fit)
    return fail("with finite inputs, " + fit.error().message);

  Result<CheckResult> result = CheckResult{.reason = "ran out of memory for the stack"};
  bool too_deep = false;
  const auto work = [&] {
    try {
      result = Checker(before, after, ranged, budget, assumed->free_constants, *changes).run();
    } catch (const Exhausted& exhausted) {
      budget.share(0, nullptr);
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
    result->assumptions.insert_range(result->assumptions.begin(), assumed->words);
    result->assumptions.append_range(assumed_in_reading(before, after));
    result->size_constants = assumed->size_constants;
    result->holds_for_all_sizes = assumed->free_constants == assumed->size_constants;
    result->seconds = budget.elapsed();
  }
  return result;
}

}  // namespace lockstep::smt
