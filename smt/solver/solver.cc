#include "smt/solver/solver.h"

#include <z3.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <string_view>

#include "smt/solver/bits.h"
#include "smt/solver/integers.h"
#include "smt/solver/isolation.h"
#include "smt/solver/order.h"
#include "smt/solver/reals.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Z3's core solver starts at once and settles most queries within this effort. The rest go to one that preprocesses.
constexpr uint32_t kQuickEffort = 60000;
// A query with more of either, or with no bound on its effort, gets a process of its own.
constexpr size_t kManyCircuits = 8;
constexpr size_t kManyTerms = 3000;

void on_error(Z3_context context, Z3_error_code code) {
  if (code == Z3_MEMOUT_FAIL) throw Exhausted{Exhausted::Cause::kMemory};
  const std::string_view message = Z3_get_error_msg(context, code);
  if (message.contains("memory")) throw Exhausted{Exhausted::Cause::kMemory};
  if (message.contains("cancel") || message.contains("timeout")) throw Exhausted{Exhausted::Cause::kTime};
  throw Unmodelled{cat("a query that Z3 refuses (", message, ')')};
}

}  // namespace

struct Solver::State {
  Z3_context z;
  Z3_solver solver = nullptr;
  Z3_model model = nullptr;
  std::vector<Term> reached;
  std::unordered_map<Term, Z3_ast> translated;
  std::unordered_map<Term, uint64_t> values;  // In place of `model`, if another process found it.
  bool is_isolated = false;                   // This is that process.

  State() {
    Z3_config config = Z3_mk_config();
    z = Z3_mk_context(config);
    Z3_del_config(config);
    if (z == nullptr) throw Exhausted{Exhausted::Cause::kMemory};
    Z3_set_error_handler(z, on_error);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    release();
    Z3_del_context(z);
  }

  void release() {
    if (model != nullptr) Z3_model_dec_ref(z, std::exchange(model, nullptr));
    if (solver != nullptr) Z3_solver_dec_ref(z, std::exchange(solver, nullptr));
  }

  // Makes a solver that runs these tactics in turn, or the core solver if there are none.
  void start(std::initializer_list<const char*> tactics) {
    release();
    std::vector<Z3_tactic> held;
    const auto hold = [&](Z3_tactic tactic) {
      Z3_tactic_inc_ref(z, tactic);
      return held.emplace_back(tactic);
    };
    Z3_tactic chain = nullptr;
    for (const char* name : tactics) {
      Z3_tactic next = hold(Z3_mk_tactic(z, name));
      chain = chain == nullptr ? next : hold(Z3_tactic_and_then(z, chain, next));
    }
    solver = chain == nullptr ? Z3_mk_simple_solver(z) : Z3_mk_solver_from_tactic(z, chain);
    Z3_solver_inc_ref(z, solver);
    for (Z3_tactic tactic : held) Z3_tactic_dec_ref(z, tactic);
  }

  Answer run(std::span<const Z3_ast> assertions, uint32_t effort, Budget& budget) {
    if (!is_isolated) budget.check_time();
    Z3_params params = Z3_mk_params(z);
    Z3_params_inc_ref(z, params);
    const auto set = [&](const char* name, double value) {
      Z3_params_set_uint(z, params, Z3_mk_string_symbol(z, name), static_cast<unsigned>(std::min(value, 4e9)));
    };
    if (!is_isolated) set("timeout", 1 + (std::max(0.0, budget.remaining()) * 1000));
    set("rlimit", effort);
    set("max_memory", budget.megabytes());
    Z3_params_set_bool(z, params, Z3_mk_string_symbol(z, "ctrl_c"), false);
    Z3_solver_set_params(z, solver, params);
    Z3_params_dec_ref(z, params);
    for (Z3_ast assertion : assertions) Z3_solver_assert(z, solver, assertion);
    const Z3_lbool outcome = Z3_solver_check(z, solver);
    if (outcome == Z3_L_FALSE) return Answer::kUnsatisfiable;
    if (outcome == Z3_L_TRUE) return Answer::kSatisfiable;
    if (!is_isolated) budget.check_time();
    if (std::string_view(Z3_solver_get_reason_unknown(z, solver)).contains("memory"))
      throw Exhausted{Exhausted::Cause::kMemory};
    return Answer::kGaveUp;
  }

  void keep_model() {
    model = Z3_solver_get_model(z, solver);
    Z3_model_inc_ref(z, model);
  }

  uint64_t evaluate(Term term) const {
    const auto found = translated.find(term);
    Z3_ast evaluated = nullptr;
    if (found == translated.end() || !Z3_model_eval(z, model, found->second, true, &evaluated)) return 0;
    uint64_t bits = Z3_get_bool_value(z, evaluated) == Z3_L_TRUE ? 1 : 0;
    if (Z3_is_numeral_ast(z, evaluated)) Z3_get_numeral_uint64(z, evaluated, &bits);
    return bits;
  }

  // Of a model it brings back the unknowns and the abstracted operations, with their arguments.
  Answer isolate(const Terms& terms, const std::function<Answer()>& ask) {
    std::set<Term> wanted = {terms.lane(), terms.subgroup_size()};
    for (const Term term : reached) {
      if (terms[term].form != Form::kCall && !is_abstracted(terms, term)) continue;
      wanted.insert(term);
      wanted.insert_range(terms[term].args);
    }
    release();
    const std::vector<uint64_t> words = run_isolated(terms.budget(), wanted.size() + 1, [&](std::span<uint64_t> out) {
      is_isolated = true;
      const Answer answer = ask();
      out.back() = static_cast<uint64_t>(answer);
      if (answer == Answer::kSatisfiable)
        std::ranges::transform(wanted, out.begin(), [&](Term term) { return evaluate(term); });
    });
    values.clear();
    for (const auto [term, value] : std::views::zip(wanted, words)) values.emplace(term, value);
    return static_cast<Answer>(words.back());
  }

  // Whether multiplying out already makes one of them false.
  bool cancels(std::span<const Z3_ast> assertions) const {
    Z3_params params = Z3_mk_params(z);
    Z3_params_inc_ref(z, params);
    for (const char* name : {"som", "flat"}) Z3_params_set_bool(z, params, Z3_mk_string_symbol(z, name), true);
    const bool is_false = Z3_get_bool_value(z, Z3_simplify_ex(z, Z3_mk_and(z, assertions.size(), assertions.data()),
                                                              params)) == Z3_L_FALSE;
    Z3_params_dec_ref(z, params);
    return is_false;
  }

  void dump(const std::string& directory, int number, std::span<const Z3_ast> assertions) const {
    if (directory.empty()) return;
    if (const Result<> made = make_directories(directory); !made) throw Error(made.error());
    const std::string path = cat(directory, "/query-", number, ".smt2");
    const char* text = Z3_benchmark_to_smtlib_string(z, "unsat means proved", "", "unknown", "", assertions.size(),
                                                     assertions.data(), Z3_mk_true(z));
    if (const Result<> written = write_file_atomically(path, text); !written) throw Error(written.error());
  }
};

Solver::Solver(Terms& terms, std::string dump_directory) : terms_(terms), dump_directory_(std::move(dump_directory)) {}

Solver::~Solver() = default;

Solver::State& Solver::state() {
  if (state_ == nullptr) state_ = std::make_unique<State>();
  return *state_;
}

Answer Solver::solve(const Query& query) {
  if (std::ranges::contains(query.assertions, kFalse)) return Answer::kUnsatisfiable;
  State& s = state();
  BitTranslator translate(s.z, terms_, query);
  std::vector<Z3_ast> assertions;
  for (const Term term : query.assertions) assertions.push_back(translate(term));
  assertions.insert(assertions.end(), translate.axioms.begin(), translate.axioms.end());
  s.dump(dump_directory_, ++queries_, assertions);
  s.reached = std::move(translate.reached);
  s.translated = std::move(translate.translated);
  const auto run = [&](std::initializer_list<const char*> tactics, uint32_t effort) {
    s.start(tactics);
    const Answer answer = s.run(assertions, effort, terms_.budget());
    if (answer == Answer::kSatisfiable) s.keep_model();
    return answer;
  };
  const auto quickly = [&] {
    if (query.all_precise && s.cancels(assertions)) return Answer::kUnsatisfiable;
    if (translate.uses_floats) return Answer::kGaveUp;
    return run({}, query.effort == 0 ? kQuickEffort : std::min(query.effort, kQuickEffort));
  };
  const auto thoroughly = [&] {
    return run({"simplify", "fpa2bv", "simplify", "propagate-values", "ackermannize_bv", "qfufbv"}, query.effort);
  };
  terms_.budget().check_time();
  if (query.as_circuit) return run({"simplify", "ackermannize_bv", "simplify", "bit-blast", "sat"}, query.effort);
  const bool is_large = translate.circuits > kManyCircuits || s.reached.size() > kManyTerms;
  const Answer answer = is_large ? s.isolate(terms_, quickly) : quickly();
  if (answer != Answer::kGaveUp || (!translate.uses_floats && query.effort != 0 && query.effort <= kQuickEffort))
    return answer;
  return is_large || query.effort == 0 ? s.isolate(terms_, thoroughly) : thoroughly();
}

std::span<const Term> Solver::reached() const { return state_->reached; }

uint64_t Solver::value(Term term) const {
  const State& s = *state_;
  if (s.model != nullptr) return s.evaluate(term);
  const auto found = s.values.find(term);
  return found != s.values.end() ? found->second : 0;
}

bool Solver::is_impossible_over_integers(std::span<const Term> conditions, uint32_t effort) {
  State& s = state();
  IntegerTranslator translate(s.z, terms_);
  std::vector<Z3_ast> assertions;
  for (const Term term : conditions) assertions.push_back(translate(term));
  assertions.append_range(translate.ranges);
  s.dump(dump_directory_, ++queries_, assertions);
  s.reached.clear();
  s.translated.clear();
  // Its steps are on numbers that may grow without bound.
  return s.isolate(terms_, [&] {
    s.start({"simplify", "smt"});
    return s.run(assertions, effort, terms_.budget()) == Answer::kUnsatisfiable ? Answer::kUnsatisfiable
                                                                                : Answer::kGaveUp;
  }) == Answer::kUnsatisfiable;
}

bool Solver::is_impossible_in_order(std::span<const Term> conditions, uint32_t effort) {
  State& s = state();
  OrderTranslator translate(s.z, terms_);
  std::vector<Z3_ast> assertions;
  for (const Term term : conditions) assertions.push_back(translate(term));
  assertions.append_range(translate.facts);
  s.dump(dump_directory_, ++queries_, assertions);
  s.reached.clear();
  s.translated.clear();
  s.start({});
  return s.run(assertions, effort, terms_.budget()) == Answer::kUnsatisfiable;
}

bool Solver::equal_as_reals(const RealExpression& before, const RealExpression& after, uint32_t effort) {
  State& s = state();
  RealTranslator translate_before(s.z, terms_, before);
  RealTranslator translate_after(s.z, terms_, after);
  Z3_ast left = translate_before(before.root);
  Z3_ast differ = Z3_mk_not(s.z, Z3_mk_eq(s.z, left, translate_after(after.root)));
  const std::array failures = {differ, Z3_mk_not(s.z, translate_after.is_defined(after.root))};
  std::vector<Z3_ast> assertions = {translate_before.is_defined(before.root)};
  const auto ask = [&] {
    s.dump(dump_directory_, ++queries_, assertions);
    s.start({"simplify", "qfnra-nlsat"});
    return s.run(assertions, effort, terms_.budget());
  };
  // A divisor that is always zero would make anything follow.
  if (translate_before.divides && ask() != Answer::kSatisfiable) return false;
  assertions.push_back(Z3_mk_or(s.z, failures.size(), failures.data()));
  return ask() == Answer::kUnsatisfiable;
}

}  // namespace lockstep::smt
