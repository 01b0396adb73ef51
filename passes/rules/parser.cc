// Reads rules and rule files. ir/formulas reads each expression, and its names are looked up here.

#include <algorithm>
#include <charconv>

#include "passes/rules/rule.h"
#include "passes/rules/typing.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

using formulas::Expression;
using formulas::starts_name;

constexpr std::string_view kHeader = "lockstep-rules";

class Parser {
 public:
  Parser(Rule& rule, const Scope& scope) : rule_(rule), scope_(scope), reader_(rule.text, rule.place()) {}

  Result<> run() {
    rule_.algebraic = reader_.accept("~");
    rule_.left = add(reader_.expression());
    if (!rule_.nodes[rule_.left].is_operation()) reader_.complain(0, "the left side must be an operation");
    reader_.expect("=>");
    is_left_ = false;
    rule_.right = add(reader_.expression());
    if (reader_.accept_word("if")) {
      do condition(reader_.expression());
      while (reader_.accept(",") || reader_.accept("&&") || reader_.accept_word("and"));
    }
    if (!reader_.at_end()) reader_.complain(reader_.position(), "expected 'if' or the end of the rule");
    return reader_.status();
  }

 private:
  void complain(const Expression& at, std::string_view message) { reader_.complain(at.column - 1, message); }

  void condition(const Expression& expression) {
    const std::string& name = expression.name;
    if (!expression.is_call || (name != "uniform" && name != "finite" && name != "low_bits")) {
      rule_.conditions.push_back(add(expression));
    } else if (expression.sources.size() != 1) {
      complain(expression, formulas::wrong_count(name, 1, expression.sources.size()));
    } else if (const Expression& argument = expression.sources[0]; name == "finite") {
      rule_.finite.push_back(add(argument));
    } else if (name == "low_bits") {
      const uint64_t count = argument.literal.value_or(Literal()).bits(kI8).value_or(0);
      if (count < 1 || count > 64) complain(argument, "low_bits() takes a number from 1 to 64");
      rule_.used_bits = static_cast<int>(count);
    } else if (const int variable = rule_.nodes[add(argument)].variable; variable >= 0) {
      rule_.variables[variable].is_uniform = true;
    } else {
      complain(argument, "uniform() takes a variable");
    }
  }

  int add(const Expression& expression) {
    Node node = {.controls = expression.controls,
                 .width = expression.width,
                 .swizzle = expression.swizzle,
                 .column = expression.column};
    for (const Expression& source : expression.sources) node.sources.push_back(add(source));
    if (expression.is_call) {
      const std::string fault =
          formulas::wrong_count(expression.name, operation(node, expression), node.sources.size());
      if (!fault.empty()) complain(expression, fault);
      if (node.controls.fast_math != 0 && !is_left_) complain(expression, "only the left side may give a permission");
    } else if (expression.literal) {
      node.form = Node::Form::kLiteral;
      node.literal = *expression.literal;
    } else {
      variable(node, expression);
    }
    rule_.nodes.push_back(std::move(node));
    return static_cast<int>(rule_.nodes.size()) - 1;
  }

  void variable(Node& node, const Expression& expression) {
    const auto found = std::ranges::find(rule_.variables, expression.name, &RuleVariable::name);
    node.form = Node::Form::kVariable;
    node.variable = static_cast<int>(found - rule_.variables.begin());
    if (found == rule_.variables.end()) {
      if (!is_left_) complain(expression, cat("'", expression.name, "' does not appear on the left side"));
      rule_.variables.push_back({expression.name, static_cast<int>(rule_.nodes.size())});
    }
    rule_.variables[node.variable].is_constant |= expression.is_constant;
  }

  Op opcode(std::string_view name, size_t at) {
    const std::optional<Op> op = find_op(name);
    if (op && !signature_of(*op).empty()) return *op;
    std::vector<std::string_view> known = scope_.definitions.names();
    for (const OpInfo& entry : all_ops()) known.push_back(entry.name);
    reader_.complain(
        at, op ? cat("a rule cannot use ", name) : cat("unknown opcode '", name, "'", suggestion(name, known)));
    return Op::kMov;
  }

  // Returns how many sources it takes.
  size_t operation(Node& node, const Expression& call) {
    const std::string_view name = call.name;
    const size_t start = call.column - 1;
    node.definition = scope_.definitions.find(name);
    if (node.definition) {
      node.form = Node::Form::kDefined;
      return node.definition->parameters.size();
    }
    if (name == "vec") {
      node.form = Node::Form::kVec;
      return std::clamp<size_t>(node.sources.size(), 1, formulas::kMaxVector);
    }
    const size_t dot = name.find('.');
    node.has_any_width = name == "f2f";
    node.op = node.has_any_width ? Op::kF2f32 : opcode(name.substr(0, dot), start);
    const bool reduces = info(node.op).has(kFoldOp);
    if (dot != std::string_view::npos) node.reduction = opcode(name.substr(dot + 1), start + dot + 1);
    if (reduces && !info(node.reduction).has(kReducible))
      complain(call, cat("write ", info(node.op).name, " with the operation that it applies, as in reduce.iadd(x)"));
    if (!reduces && dot != std::string_view::npos)
      reader_.complain(start + dot, "only a reduction or a scan takes an operation");
    if (scope_.is_nir && info(node.op).op_class != OpClass::kAlu)
      complain(call, cat(name, " is no ALU opcode of NIR's"));
    return signature_of(node.op).size() - 2;
  }

  Rule& rule_;
  const Scope& scope_;
  formulas::Reader reader_;
  bool is_left_ = true;
};

std::string on_one_line(std::string_view text) {
  std::string line(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  std::ranges::replace_if(line, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  return line;
}

// Whether the line is a `def` or a `use`, which is then entered in the scope.
Result<bool> declare(const std::string& line, const std::string& place, Scope& scope) {
  formulas::Reader reader(line, place);
  if (reader.accept_word("def")) {
    formulas::Reader ahead = reader;
    const size_t start = ahead.position();
    const std::string_view name = ahead.word();
    const std::array<std::string_view, 4> special = {"f2f", "uniform", "finite", "low_bits"};
    if (find_op(name) || std::ranges::contains(special, name))
      reader.complain(start, cat(name, " has a meaning already"));
    return scope.definitions.add(reader).transform([](const auto&) { return true; });
  }
  if (!reader.accept_word("use")) return false;
  if (!reader.accept_word("nir") || !reader.at_end()) reader.complain(reader.position(), "expected 'use nir'");
  if (!scope.is_nir && !scope.definitions.names().empty()) reader.complain(0, "'use nir' must come before any 'def'");
  if (!scope.is_nir) scope = Scope::nir();
  return reader.status().transform([] { return true; });
}

Result<> check_version(std::string_view line, const std::string& place) {
  const std::string digits(trim(line.substr(kHeader.size())));
  int version = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), version).ptr != digits.data() + digits.size() ||
      version < 1)
    return fail(cat(place, ": expected a version after '", kHeader, "'"));
  if (version <= kRulesVersion) return {};
  return fail(cat(place, ": these rules are of version ", version, ", and this Lockstep reads up to ", kRulesVersion));
}

// `#` starts a comment unless a name follows it.
std::string_view without_comment(std::string_view line) {
  line = line.substr(0, line.find("//"));
  if (trim(line).starts_with('#')) return "";
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '#' && (i + 1 == line.size() || !starts_name(line[i + 1]))) return line.substr(0, i);
  }
  return line;
}

}  // namespace

Result<Rule> parse_rule(std::string_view text, std::string_view file, uint32_t line, const Scope& scope) {
  Rule rule = {.text = on_one_line(text), .file = std::string(file), .line = line, .is_nir = scope.is_nir};
  return Parser(rule, scope).run().and_then([&] { return infer_types(rule); }).transform([&] {
    return std::move(rule);
  });
}

Result<std::vector<Rule>> parse_rules(std::string_view text, std::string_view file) {
  std::vector<Rule> rules;
  Scope scope;
  uint32_t number = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    const std::string_view line = without_comment(whole_line);
    ++number;
    if (trim(line).starts_with(kHeader)) {
      const Result<> readable = check_version(trim(line), cat(file, ":", number));
      if (!readable) return std::unexpected(readable.error());
    } else if (!trim(line).empty()) {
      const Result<bool> is_declaration = declare(on_one_line(line), cat(file, ":", number), scope);
      if (!is_declaration) return std::unexpected(is_declaration.error());
      if (*is_declaration) continue;
      Result<Rule> rule = parse_rule(line, file, number, scope);
      if (!rule) return std::unexpected(rule.error());
      rules.push_back(std::move(*rule));
    }
  }
  if (rules.empty()) return fail(cat(file, ": there is no rule in this file"));
  return rules;
}

}  // namespace lockstep::rules
