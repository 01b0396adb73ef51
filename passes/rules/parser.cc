// Reads rules by recursive descent. After the first error it only unwinds.

#include <algorithm>
#include <array>
#include <charconv>

#include "passes/rules/rule.h"
#include "passes/rules/typing.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

constexpr size_t kMaxNodes = 256;
constexpr int kMaxDepth = 32;
constexpr std::string_view kHeader = "lockstep-rules";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_name(char letter) { return letter == '_' || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z'); }

template <typename T, typename... Base>
std::optional<T> read_number(std::string_view text, Base... base) {
  T value{};
  const char* const begin = text.data();
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value, base...);
  return error == std::errc() && end == begin + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Literal> read_literal(std::string_view word) {
  if (word == "true" || word == "false") return Literal{.truth = word == "true"};
  Literal literal = {.negative = word.starts_with('-')};
  const std::string_view digits = word.substr(literal.negative ? 1 : 0);
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    literal.magnitude = read_number<uint64_t>(digits.substr(2), 16);
  } else {
    literal.magnitude = read_number<uint64_t>(digits);
    literal.real = read_number<double>(word);
  }
  return literal.magnitude || literal.real ? std::optional(literal) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(Rule& rule) : rule_(rule), text_(rule.text) {}

  Result<> run() {
    rule_.algebraic = accept("~");
    rule_.left = expression(0);
    if (!error_ && !rule_.nodes[rule_.left].is_operation()) complain(0, "the left side must be an operation");
    expect("=>");
    may_declare_ = false;
    rule_.right = expression(0);
    if (accept_word("if")) {
      do condition();
      while (accept(",") || accept("&&") || accept_word("and"));
    }
    if (skip_spaces() < text_.size()) complain(at_, "expected 'if' or the end of the rule");
    if (error_) return std::unexpected(*error_);
    return {};
  }

 private:
  void complain(size_t at, std::string_view message) {
    if (!error_) error_ = rule_.error_at(at + 1, message).error();
    at_ = text_.size();
  }

  size_t skip_spaces() { return at_ = std::min(text_.find_first_not_of(' ', at_), text_.size()); }

  bool accept(std::string_view token) {
    if (!text_.substr(skip_spaces()).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) complain(at_, cat("expected '", token, "'"));
  }

  // A name, a name with a dot, or a number.
  std::string_view word() {
    const size_t start = skip_spaces();
    for (; at_ < text_.size(); ++at_) {
      const char letter = text_[at_];
      const bool in_exponent = at_ > start && (text_[at_ - 1] | ' ') == 'e' && !starts_name(text_[start]);
      const bool is_sign = (letter == '-' && at_ == start) || ((letter == '-' || letter == '+') && in_exponent);
      if (!starts_name(letter) && !is_digit(letter) && letter != '.' && !is_sign) break;
    }
    return text_.substr(start, at_ - start);
  }

  bool accept_word(std::string_view wanted) {
    const size_t start = at_;
    if (word() == wanted) return true;
    at_ = start;
    return false;
  }

  void condition() {
    const bool is_uniform = accept_word("uniform");
    if (!is_uniform && !accept_word("finite")) {
      rule_.conditions.push_back(expression(0));
      return;
    }
    expect("(");
    const int argument = expression(0);
    expect(")");
    const Node& node = rule_.nodes[argument];
    if (!is_uniform) {
      rule_.finite.push_back(argument);
    } else if (node.variable >= 0) {
      rule_.variables[node.variable].is_uniform = true;
    } else {
      complain(node.column - 1, "uniform() takes a variable");
    }
  }

  int expression(int depth) {
    const size_t start = skip_spaces();
    Node node = {.column = static_cast<uint32_t>(start + 1)};
    if (depth > kMaxDepth) complain(start, cat("a rule may nest only ", kMaxDepth, " deep"));
    if (rule_.nodes.size() >= kMaxNodes) complain(start, cat("a rule may have only ", kMaxNodes, " terms"));
    const bool is_constant = accept("#");
    const std::string_view name = word();
    read_width(node);
    if (!is_constant && !name.empty() && accept("(")) {
      operation(node, name, depth);
    } else if (const std::optional<Literal> literal = read_literal(name); literal && !is_constant) {
      node.form = Node::Form::kLiteral;
      node.literal = *literal;
    } else if (!name.empty() && starts_name(name[0]) && !name.contains('.') && !literal) {
      variable(node, name, is_constant);
    } else {
      complain(start, "expected an operation, a variable or a number");
    }
    rule_.nodes.push_back(std::move(node));
    return static_cast<int>(rule_.nodes.size()) - 1;
  }

  void read_width(Node& node) {
    if (!accept("@")) return;
    const size_t start = at_;
    node.width = read_number<int>(word()).value_or(0);
    if (!std::ranges::contains(std::array{1, 8, 16, 32, 64}, node.width))
      complain(start, "a width is 1, 8, 16, 32 or 64");
  }

  void variable(Node& node, std::string_view name, bool is_constant) {
    const auto found = std::ranges::find(rule_.variables, name, &RuleVariable::name);
    node.form = Node::Form::kVariable;
    node.variable = static_cast<int>(found - rule_.variables.begin());
    if (found == rule_.variables.end()) {
      if (!may_declare_) complain(node.column - 1, cat("'", name, "' does not appear on the left side"));
      rule_.variables.push_back({std::string(name), static_cast<int>(rule_.nodes.size())});
    }
    rule_.variables[node.variable].is_constant |= is_constant;
  }

  Op opcode(std::string_view name, size_t at) {
    const std::optional<Op> op = find_op(name);
    if (op && !signature_of(*op).empty()) return *op;
    std::vector<std::string_view> known;
    for (const OpInfo& entry : all_ops()) known.push_back(entry.name);
    complain(at, op ? cat("a rule cannot use ", name) : cat("unknown opcode '", name, "'", suggestion(name, known)));
    return Op::kMov;
  }

  void operation(Node& node, std::string_view name, int depth) {
    const size_t start = node.column - 1;
    const size_t dot = name.find('.');
    node.op = opcode(name.substr(0, dot), start);
    const bool reduces = node.op == Op::kReduce || node.op == Op::kInclusiveScan || node.op == Op::kExclusiveScan;
    if (dot != std::string_view::npos) node.reduction = opcode(name.substr(dot + 1), start + dot + 1);
    if (reduces && !info(node.reduction).has(kReducible)) {
      complain(start, cat("write ", info(node.op).name, " with the operation that it applies, as in reduce.iadd(x)"));
    }
    if (!reduces && dot != std::string_view::npos)
      complain(start + dot, "only a reduction or a scan takes an operation");

    if (!accept(")")) {
      do node.sources.push_back(expression(depth + 1));
      while (accept(","));
      expect(")");
    }
    const size_t wanted = signature_of(node.op).size() - 2;
    if (node.sources.size() != wanted) {
      complain(start,
               cat(name, " takes ", wanted, wanted == 1 ? " source" : " sources", ", not ", node.sources.size()));
    }
    read_width(node);
  }

  Rule& rule_;
  std::string_view text_;
  size_t at_ = 0;
  bool may_declare_ = true;
  std::optional<Error> error_;
};

Result<> check_version(std::string_view line, const std::string& place) {
  const std::optional<int> version = read_number<int>(trim(line.substr(kHeader.size())));
  if (!version || *version < 1) return fail(cat(place, ": expected a version after '", kHeader, "'"));
  if (*version <= kRulesVersion) return {};
  return fail(cat(place, ": these rules are of version ", *version, ", and this Lockstep reads up to ", kRulesVersion));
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

Result<Rule> parse_rule(std::string_view text, std::string_view file, uint32_t line) {
  Rule rule = {.text = std::string(text.substr(0, text.find_last_not_of(" \t\r\n") + 1)),
               .file = std::string(file),
               .line = line};
  std::ranges::replace_if(rule.text, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  return Parser(rule).run().and_then([&] { return infer_typings(rule); }).transform([&](std::vector<Typing> typings) {
    rule.typings = std::move(typings);
    return std::move(rule);
  });
}

Result<std::vector<Rule>> parse_rules(std::string_view text, std::string_view file) {
  std::vector<Rule> rules;
  uint32_t number = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    const std::string_view line = without_comment(whole_line);
    ++number;
    if (trim(line).starts_with(kHeader)) {
      const Result<> readable = check_version(trim(line), cat(file, ":", number));
      if (!readable) return std::unexpected(readable.error());
    } else if (!trim(line).empty()) {
      Result<Rule> rule = parse_rule(line, file, number);
      if (!rule) return std::unexpected(rule.error());
      rules.push_back(std::move(*rule));
    }
  }
  if (rules.empty()) return fail(cat(file, ": there is no rule in this file"));
  return rules;
}

}  // namespace lockstep::rules
