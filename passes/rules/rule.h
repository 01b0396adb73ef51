// Peephole rules, such as `iand(inot(a), inot(b)) => inot(ior(a, b))`. docs/rules.md has the language.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/opcode.h"
#include "ir/type.h"
#include "support/result.h"

namespace lockstep::rules {

inline constexpr int kRulesVersion = 1;

// A ballot or lane mask without a width has one bit for every lane that there can be. Rules treat it as one value.
inline constexpr Type kMask = kI32.with_components(kMaxComponents);

// A number or truth value as written, before it has a type.
struct Literal {
  std::optional<uint64_t> magnitude;  // If it is written as an integer.
  bool negative = false;
  std::optional<double> real;  // Unless it is hexadecimal or a truth value.
  std::optional<bool> truth;

  // Its pattern in one component of `type`, if that can hold it. Only 0 and -1 also stand for bools and masks.
  std::optional<uint64_t> bits(Type type) const;
};

struct Node {
  enum class Form : uint8_t { kOperation, kVariable, kLiteral };

  Form form = Form::kOperation;
  Op op = Op::kMov;
  Op reduction = Op::kMov;
  std::vector<int> sources;  // Indices of earlier nodes.
  int variable = -1;
  Literal literal;
  int width = 0;  // From `@`, or 0.
  uint32_t column = 0;

  bool is_operation() const { return form == Form::kOperation; }
};

struct RuleVariable {
  std::string name;
  int node = 0;              // Where it first appears.
  bool is_constant = false;  // `#c`
  bool is_uniform = false;   // `if uniform(x)`
};

// The type of each node.
using Typing = std::vector<Type>;

struct Rule {
  std::string text;
  std::string file;
  uint32_t line = 0;
  bool algebraic = false;  // `~`

  // Each node follows its sources, so those of the left side are 0 to `left`, and the right side's run on to `right`.
  std::vector<Node> nodes;
  int left = 0;
  int right = 0;
  std::vector<int> conditions;  // Bool nodes that must be true.
  std::vector<int> finite;      // Float nodes that must be neither Inf nor NaN.
  std::vector<RuleVariable> variables;
  std::vector<Typing> typings;  // Every one that the rule allows, 32 bits first. Never empty.

  // "FILE:LINE".
  std::string place() const;
  // "FILE:LINE:COLUMN: message", the rule, and a caret.
  std::unexpected<Error> error_at(uint32_t column, std::string_view message) const;
};

Result<Rule> parse_rule(std::string_view text, std::string_view file = "<rule>", uint32_t line = 1);
// A rule file: one rule on each line.
Result<std::vector<Rule>> parse_rules(std::string_view text, std::string_view file);

}  // namespace lockstep::rules
