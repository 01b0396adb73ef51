// The reducer edits both sides at the instruction of one name, so values that agree when run are first named alike.
// Any edit to one side alone would keep a pair refuted, so the place at which it fails has to stay as well.
#include "fuzz/reduce/reduce_pair.h"

#include <algorithm>
#include <map>

#include "fuzz/reduce/reduce.h"
#include "ir/interp/compare/comparer.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// A hash of all that each instruction computes.
class Traces final : public interp::Observer {
 public:
  std::map<const Instr*, uint64_t> hashes;

  void on_value(interp::LaneDomain& domain, const Instr& instr, std::span<const Operand> /*sources*/,
                const Words& value) override {
    uint64_t& hash = hashes.try_emplace(&instr, static_cast<uint64_t>(instr.op)).first->second;
    for (int c = 0; c < instr.type.components; ++c) {
      // The low bits of a float may have been rounded otherwise.
      for (const int lane : interp::Each(domain.active))
        hash = mix(hash, domain.bits(value[c])[lane] >> (instr.type.is_float() ? instr.type.bits / 3 : 0));
    }
  }
  void on_access(const Instr& /*instr*/, const interp::Place& /*place*/, int /*lane*/, int /*component*/) override {}
};

void name_alike(Shader& before, Shader& after, const smt::CheckResult& result) {
  const CompareOptions options;
  interp::Comparer comparer(before, after, options);
  Traces traces;
  if (result.has_run()) comparer.compare(result.counterexample->inputs, &traces, &traces);
  for (const Fill fill : {Fill::kUnit, Fill::kTypical}) {
    if (comparer.compare({.active = 1, .fill = fill}).outcome != Comparison::Outcome::kNoAnswer)
      comparer.compare({.active = 1, .fill = fill}, &traces, &traces);
  }
  // What ran to other values goes by its line, if both come from one source.
  std::map<std::pair<uint64_t, int>, size_t> numbers;
  for (const Shader* shader : {&before, &after}) {
    std::map<uint64_t, int> repeats;
    for (Instr* instr : shader->entry().instructions()) {
      if (instr->type.is_void()) continue;
      const auto trace = traces.hashes.find(instr);
      const uint64_t key =
          trace != traces.hashes.end() ? trace->second : mix(static_cast<uint64_t>(instr->op), hash_text(instr->name));
      instr->name = cat('v', numbers.try_emplace({key, repeats[key]++}, numbers.size()).first->second);
    }
  }
}

// "fmul" of "%3: f32 = fmul %1, %2".
std::string_view opcode_of(std::string_view text) {
  const size_t equals = text.find(" = ");
  return equals == std::string_view::npos ? "" : split(text.substr(equals + 3), ' ')[0];
}

std::string signature_of(const smt::CheckResult& result) {
  std::string text(to_string(result.verdict));
  if (result.where) {
    for (const smt::Where::Value* value : {&result.where->before, &result.where->after})
      append(text, ' ', opcode_of(value->text), value->location.line);
  }
  if (!result.counterexample) return text;
  const Counterexample& found = *result.counterexample;
  append(text, ' ', to_string(found.kind), ' ', found.kind == Counterexample::Kind::kInterface ? found.summary : "");
  if (!found.differences.empty())
    append(text, split(split(found.differences[0].name, '[')[0], '.')[0], found.differences[0].note);
  if (found.parting)
    append(text, opcode_of(found.parting->value), found.parting->before.line, ' ', found.parting->after.line);
  return text;
}

}  // namespace

Result<ReducedPair> reduce_pair(const Shader& before, const Shader& after, smt::CheckOptions options, double seconds,
                                const std::function<bool()>& cancelled) {
  const double deadline = monotonic_seconds() + seconds;
  Result<smt::CheckResult> first = smt::check(before, after, options);
  if (!first) return std::unexpected(first.error());
  if (first->verdict == smt::Verdict::kProved || first->verdict == smt::Verdict::kUnsupported)
    return fail(cat("the pair is ", to_string(first->verdict), ", so there is nothing to reduce"));
  const std::string signature = signature_of(*first);
  // Most candidates are not refuted, and would each take the whole time limit.
  if (first->verdict == smt::Verdict::kRefuted)
    options.timeout_seconds = std::min(options.timeout_seconds, 0.2 + (3 * first->seconds));

  ReducedPair best{before.clone(), after.clone(), std::move(*first)};
  name_alike(best.before, best.after, best.result);
  for (const bool is_swapped : {false, true}) {
    const auto keeps = [&](const Case& candidate) {
      const Shader& old_side = is_swapped ? *candidate.twin : candidate.shader;
      Result<smt::CheckResult> result = smt::check(old_side, is_swapped ? candidate.shader : *candidate.twin, options);
      if (!result || signature_of(*result) != signature) return false;
      best.result = std::move(*result);
      return true;
    };
    Shader& lead = is_swapped ? best.after : best.before;
    Shader& other = is_swapped ? best.before : best.after;
    Case reduced =
        reduce({.shader = lead.clone(), .twin = other.clone()}, keeps, deadline - monotonic_seconds(), cancelled);
    lead = std::move(reduced.shader);
    other = std::move(*reduced.twin);
  }
  return best;
}

}  // namespace lockstep::fuzz
