// Peephole rules, such as `iand(inot(a), inot(b)) => inot(ior(a, b))`. docs/rules.md has the language.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/formulas/definition.h"
#include "ir/opcode.h"
#include "ir/type.h"
#include "support/result.h"

namespace lockstep::rules {

inline constexpr int kRulesVersion = 1;

// A ballot or lane mask without a width has one bit for every lane that there can be. Rules treat it as one value.
inline constexpr Type kMask = kI32.with_components(kMaxComponents);

using formulas::Literal;

struct Node {
  enum class Form : uint8_t { kOperation, kDefined, kVec, kVariable, kLiteral };

  Form form = Form::kOperation;
  Op op = Op::kMov;
  Op reduction = Op::kMov;
  bool has_any_width = false;  // `f2f`, which is f2f16, f2f32 or f2f64 as its type asks.
  std::shared_ptr<const formulas::Definition> definition;
  formulas::Controls controls;
  std::vector<int> sources;  // Indices of earlier nodes.
  int variable = -1;
  Literal literal;
  int width = 0;  // From `@`, or 0.
  std::vector<uint8_t> swizzle;
  uint32_t column = 0;

  bool is_operation() const { return form != Form::kVariable && form != Form::kLiteral; }
  std::string_view name() const;
};

struct RuleVariable {
  std::string name;
  int node = 0;              // Where it first appears.
  bool is_constant = false;  // `#c`
  bool is_uniform = false;   // `if uniform(x)`
  int components = 1;
  int first = 0;  // How many components the variables before it have.
};

// What the lines above a rule have declared.
struct Scope {
  formulas::Definitions definitions;
  bool is_nir = false;  // `use nir`

  // NIR's opcodes, and the conditions of passes/rules/nir_conditions.formulas.
  static const Scope& nir();
};

// The type of each node.
using Typing = std::vector<Type>;

struct Rule {
  std::string text;
  std::string file;
  uint32_t line = 0;
  bool algebraic = false;  // `~`
  bool is_nir = false;     // Its values have only a width, and its numbers match as they do in Mesa.
  int used_bits = 0;       // `if low_bits(N)`: only that many bits of the result count. Otherwise 0.

  // Each node follows its sources, so those of the left side are 0 to `left`, and the right side's run on to `right`.
  std::vector<Node> nodes;
  int left = 0;
  int right = 0;
  std::vector<int> conditions;  // Bool nodes that must be true.
  std::vector<int> finite;      // Float nodes that must be neither Inf nor NaN.
  std::vector<RuleVariable> variables;
  std::vector<Typing> typings;  // Every one that the rule allows, 32 bits first. Never empty.

  // The pattern of a literal node at that type, if the type can hold it.
  std::optional<uint64_t> literal_bits(int node, Type type) const;
  // Whether the left side has a conversion that the precision contract lets a rewrite drop.
  bool narrows() const;
  // "FILE:LINE".
  std::string place() const;
  // "FILE:LINE:COLUMN: message", the rule, and a caret.
  std::unexpected<Error> error_at(uint32_t column, std::string_view message) const;
};

Result<Rule> parse_rule(std::string_view text, std::string_view file = "<rule>", uint32_t line = 1,
                        const Scope& scope = {});
// A rule file: one rule or definition on each line.
Result<std::vector<Rule>> parse_rules(std::string_view text, std::string_view file);

}  // namespace lockstep::rules
