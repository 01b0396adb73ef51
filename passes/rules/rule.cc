#include "passes/rules/rule.h"

#include <algorithm>

#include "ir/nir/alu/alu.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kConditions[] = {
#embed "passes/rules/nir_conditions.formulas" suffix(, 0)
};

}  // namespace

const Scope& Scope::nir() {
  static const Scope kScope = {
      formulas::Definitions::embedded(kConditions, "nir_conditions.formulas", &nir::alu_definitions()), true};
  return kScope;
}

std::string_view Node::name() const {
  if (definition) return definition->name;
  if (has_any_width) return "f2f";
  return form == Form::kVec ? "vec" : info(op).name;
}

std::optional<uint64_t> Rule::literal_bits(int node, Type type) const {
  const Literal& literal = nodes[node].literal;
  if (!is_nir) return literal.bits(type);
  if (type == kMask || (literal.truth && !type.is_bool())) return std::nullopt;
  const std::optional<uint64_t> bits = literal.untyped_bits(type.bits);
  // Mesa compares a float of the shader with the double in the rule.
  const bool must_be_exact = node <= left && literal.real && !literal.magnitude;
  return bits && must_be_exact && to_double(*bits, type.bits) != *literal.real ? std::nullopt : bits;
}

bool Rule::narrows() const {
  return std::ranges::any_of(std::span(nodes).first(left + 1), [](const Node& node) {
    return std::ranges::contains(std::array<std::string_view, 4>{"f2fmp", "i2imp", "i2fmp", "u2fmp"}, node.name());
  });
}

std::string Rule::place() const { return cat(file, ":", line); }

std::unexpected<Error> Rule::error_at(uint32_t column, std::string_view message) const {
  return formulas::error_in_line(place(), text, column, message);
}

}  // namespace lockstep::rules
