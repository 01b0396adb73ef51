#include "smt/diagnosis.h"

#include <set>

#include "ir/interp/machine/interface.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMostNames = 3;

Where::Value describe(const Terms& terms, Term term, const Instr* instr, const Instr* other) {
  if (term != kNoTerm && terms[term].is_constant()) {
    const bool is_float = other != nullptr && other->type.is_float() && other->type.bits == terms.width(term);
    const Type type = terms.width(term) == 1 ? kBool : (is_float ? kF32 : kI32).with_bits(terms.width(term));
    return {print_scalar(type, terms[term].value), {}};
  }
  return instr != nullptr ? Where::Value{std::string(trim(print_instruction(*instr))), instr->location}
                          : Where::Value{};
}

// What the two values are computed from.
struct Sources {
  std::set<std::string> inputs;
  std::set<std::string> constants;
  bool crosses_lanes = false;
};

Sources sources_of(const Terms& terms, const Stuck& stuck, const Shader& before) {
  Cone cone(terms);
  for (const Term term : {stuck.before, stuck.after}) {
    if (term != kNoTerm) cone.add(term);
  }
  Sources found;
  for (const Term term : cone.members()) {
    const Node node = terms[term];
    found.crosses_lanes |= node.form == Form::kCross && !node.cross_op().needs_quad();
    if (node.form != Form::kCall || terms.symbol(term).role != Symbol::Role::kContent) continue;
    const Node address = terms[node.args[0]];
    for (const auto& variable : before.variables()) {
      if (variable->space() != terms.symbol(term).space || !variable->builtin.empty()) continue;
      const std::optional<interp::Leaf> leaf =
          address.is_constant() ? interp::leaf_in(*variable, address.value) : std::nullopt;
      if (leaf || !address.is_constant())
        (variable->storage == Storage::kSpec ? found.constants : found.inputs)
            .insert(leaf ? leaf->general_path : variable->name);
    }
  }
  return found;
}

std::string flags_for(const std::set<std::string>& names, std::string_view flag, std::string_view value) {
  std::vector<std::string> flags;
  for (const std::string& name : names) {
    if (flags.size() < kMostNames) flags.push_back(cat(flag, ' ', name, '=', value));
  }
  return join(flags, " ") + (names.size() > kMostNames ? " ..." : "");
}

}  // namespace

Where diagnose(const Terms& terms, const Stuck& stuck, const Shader& before, const Search& runs,
               const CompareOptions& options, bool ran_out) {
  Where where{stuck.subject, describe(terms, stuck.before, stuck.before_instr, stuck.after_instr),
              describe(terms, stuck.after, stuck.after_instr, stuck.before_instr)};
  const bool differs = runs.excused.contains("rests on");
  if (runs.answered > 0) where.differs_as_written = differs;
  where.evidence = differs ? "they differ as written, but " + runs.excused
                           : cat("they agree as written on ", runs.answered, " runs");
  if (runs.answered == 0)
    where.evidence = runs.unanswered.empty() ? "they were not run" : "no run had an answer, as in " + runs.unanswered;

  const Sources sources = sources_of(terms, stuck, before);
  std::vector<std::string>& advice = where.advice;
  if (differs && !options.contract.as_written)
    advice.emplace_back("--float=exact, to see an input on which they differ as written");
  if (!differs && runs.answered > 0 && !options.contract.as_written)
    advice.emplace_back("--float=exact, to leave out what the two permit, and compare them as written");
  if (runs.unanswered.contains("in an array of") && runs.answered == 0 && !options.assumptions.robust_buffers)
    advice.emplace_back("--robust-buffers, if the pipeline has robust buffer access");
  if (!sources.constants.empty())
    advice.push_back(flags_for(sources.constants, "--pin", "VALUE") + ", if it need hold for only one value");
  if (!sources.inputs.empty())
    advice.push_back(flags_for(sources.inputs, "--assume", "LOW..HIGH") + ", if it need hold only in a range");
  if (sources.crosses_lanes && options.min_subgroup_size != options.max_subgroup_size)
    advice.emplace_back("--subgroup-size N, if it need hold for only one size");
  if (ran_out) advice.emplace_back("a larger --timeout or --memory");
  advice.emplace_back("lockstep reduce BEFORE AFTER, for a smaller pair that is stuck in the same way");
  return where;
}

}  // namespace lockstep::smt
