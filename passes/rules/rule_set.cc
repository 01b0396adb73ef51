#include "passes/rules/rule_set.h"

#include <algorithm>

#include "ir/analysis/precision.h"
#include "passes/rules/emit.h"
#include "passes/rules/plant.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

constexpr size_t kMaxChain = 2000;

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kShippedText[] = {
#embed "passes/rules/algebraic.rules" suffix(, 0)
};

// The new operations may be no freer than any of the old ones.
uint16_t float_flags(const Match& match) {
  constexpr uint16_t kStrict = kExact | kPreserve;
  uint16_t flags = 0;
  bool computes = false;
  for (const Instr* instr : match.operations) {
    flags |= instr->flags & kStrict;
    computes |= instr->info().has(kArithmetic) || info(instr->reduction).has(kArithmetic);
  }
  return computes ? flags : kStrict;
}

// Queues what it writes, so that the first of it comes off the stack first.
void replace(const Rule& rule, const Match& match, std::vector<Instr*>& pending) {
  Instr* root = match.operations.front();
  const Instr* previous = root->prev();
  Builder builder = Builder::before(root);
  builder.precision = effective_precision(*root);
  const Instance instance = {rule, *match.typing, match.values, root->type.components};
  root->replace_uses(without_modifiers(builder, emit(builder, instance, rule.right, float_flags(match), true)));
  for (Instr* added = root->prev(); added != previous; added = added->prev()) {
    if (added->type.is_int()) added->flags |= root->flags & kUnsigned;
    added->fast_math = 0;  // A formula may give permissions that the old instructions did not.
    pending.push_back(added);
  }
  for (Instr* instr : match.operations) {
    if (instr->region() != nullptr && instr->uses().empty()) builder.function().erase(instr);
  }
}

std::unexpected<Error> endless(std::span<const Rule* const> chain) {
  std::vector<const Rule*> guilty(chain.begin() + (chain.size() / 2), chain.end());
  std::ranges::sort(guilty);
  guilty.erase(std::ranges::unique(guilty).begin(), guilty.end());
  std::string message = cat(guilty[0]->place(), ": rewriting would never end; these rules keep matching:");
  for (const Rule* rule : guilty) message += cat("\n  ", rule->place(), ": ", trim(rule->text));
  return fail(message);
}

// A function that returns the left side of `rule`, over parameters.
bool write_left_side(Function& function, const Rule& rule, const Typing& typing, Random& random) {
  Builder builder(function.body());
  const auto parameter = [&](Type type, bool /*uniform*/) { return Operand(function.add_param(type)); };
  Instr* root = plant(builder, rule, typing, random, parameter);
  if (root != nullptr) builder.emit({.op = Op::kReturn}, {root});
  return root != nullptr;
}

}  // namespace

RuleSet::RuleSet(std::vector<Rule> rules) : rules_(std::move(rules)) {
  for (size_t i = 0; i < rules_.size(); ++i) {
    const Rule& rule = rules_[i];
    if (!check_matchable(rule)) continue;
    Key key = {rule.nodes[rule.left].op, Op::kConst};
    for (const int source : rule.nodes[rule.left].sources) {
      if (rule.nodes[source].is_operation() && !rule.nodes[source].has_any_width) key.second = rule.nodes[source].op;
    }
    index_[key].push_back(i);
  }
}

std::vector<size_t> RuleSet::candidates(const Instr& instr) const {
  std::vector<size_t> found;
  const auto add = [&](Op source) {
    const auto entry = index_.find({instr.op, source});
    if (entry != index_.end()) found.insert(found.end(), entry->second.begin(), entry->second.end());
  };
  add(Op::kConst);
  for (const Operand& source : instr.srcs()) add(source.def->op);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

const Rule* RuleSet::rewrite(Instr& instr, const UniformTest& is_uniform, std::vector<Instr*>& pending) const {
  // A move is how a modifier is kept, so rewriting one could go round in circles.
  if (instr.region() == nullptr || instr.uses().empty() || instr.op == Op::kMov) return nullptr;
  for (const size_t index : candidates(instr)) {
    if (const std::optional<Match> found = match(rules_[index], instr, is_uniform)) {
      replace(rules_[index], *found, pending);
      return &rules_[index];
    }
  }
  return nullptr;
}

Result<bool> RuleSet::apply(Function& function, const UniformTest& is_uniform) const {
  bool progress = false;
  std::vector<Instr*> pending;
  std::vector<const Rule*> chain;
  // A match looks only at sources, which come earlier in the text, so one sweep is enough.
  for (Instr* start : function.instructions()) {
    chain.clear();
    pending.push_back(start);
    while (!pending.empty()) {
      Instr* instr = pending.back();
      pending.pop_back();
      if (const Rule* rule = rewrite(*instr, is_uniform, pending)) chain.push_back(rule);
      if (chain.size() > kMaxChain) return endless(chain);
    }
    progress |= !chain.empty();
  }
  return progress;
}

Result<> RuleSet::check_usable() const {
  const auto is_uniform = [](const Instr& value, const Instr& /*user*/) { return value.op == Op::kParam; };
  Random random(0);
  for (const Rule& rule : rules_) {
    if (const Result<> matchable = check_matchable(rule); !matchable) return matchable;
    for (const Typing& typing : rule.typings) {
      Function function;
      if (!write_left_side(function, rule, typing, random)) continue;
      if (const Result<bool> ended = apply(function, is_uniform); !ended) return std::unexpected(ended.error());
    }
  }
  return {};
}

const RuleSet& shipped_rules() {
  static const RuleSet kRules(parse_rules(kShippedText, "algebraic.rules").value());
  return kRules;
}

}  // namespace lockstep::rules
