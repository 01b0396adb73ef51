#include "passes/rules/components.h"

#include <algorithm>

#include "passes/rules/typing.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

class Counter {
 public:
  explicit Counter(Rule& rule) : rule_(rule) {}

  Result<> run() {
    // Each round may widen a variable, which may widen a side, which then asks more of the other.
    for (bool grew = true; grew;) {
      const int before = total();
      const int wanted = std::max(count(rule_.left), count(rule_.right));
      for (const int side : {rule_.left, rule_.right}) ask(side, wanted);
      for (const std::vector<int>& tests : {rule_.conditions, rule_.finite}) {
        for (const int test : tests) ask(test, 1);
      }
      grew = total() != before;
    }
    error_.reset();
    const int left = count(rule_.left);
    if (const int right = count(rule_.right); right != left && right != 1)
      complain(rule_.right, cat("the left side has ", left, " components, and the right side ", right));
    for (const std::vector<int>& tests : {rule_.conditions, rule_.finite}) {
      for (const int test : tests) count(test);
    }
    return error_ ? Result<>(std::unexpected(*error_)) : Result<>();
  }

 private:
  int total() {
    int sum = 0;
    for (RuleVariable& variable : rule_.variables) variable.first = std::exchange(sum, sum + variable.components);
    return sum;
  }

  void complain(int node, std::string_view message) {
    if (!error_) error_ = rule_.error_at(rule_.nodes[node].column, message).error();
  }

  void ask(int index, int wanted) {
    const Node& node = rule_.nodes[index];
    if (!node.swizzle.empty()) wanted = std::ranges::max(node.swizzle) + 1;
    if (node.variable >= 0) {
      int& components = rule_.variables[node.variable].components;
      components = std::max(components, wanted);
    }
    for (size_t i = 0; i < node.sources.size(); ++i) {
      const int fixed = node.form == Node::Form::kVec ? 1 : source_shape(node, i).components;
      ask(node.sources[i], fixed != 0 ? fixed : wanted);
    }
  }

  // A scalar may stand for any vector.
  int count(int index) {
    const Node& node = rule_.nodes[index];
    int own = node.variable >= 0 ? rule_.variables[node.variable].components : 1;
    if (node.form == Node::Form::kVec) own = 0;
    for (size_t i = 0; i < node.sources.size(); ++i) {
      const int given = count(node.sources[i]);
      const int fixed = source_shape(node, i).components;
      const int wanted = fixed != 0 ? fixed : own;
      if (node.form == Node::Form::kVec) {
        own += given;
      } else if (given != 1 && given != wanted && (fixed != 0 || own != 1)) {
        complain(node.sources[i], cat("this has ", given, " components, and ", node.name(), " needs ", wanted));
      } else if (fixed == 0) {
        own = std::max(own, given);
      }
    }
    if (node.definition && node.definition->result.components != 0) own = node.definition->result.components;
    if (own > formulas::kMaxVector)
      complain(index, cat("a vector may have only ", formulas::kMaxVector, " components"));
    if (node.swizzle.empty()) return std::min(own, formulas::kMaxVector);
    if (const int last = std::ranges::max(node.swizzle); last >= own)
      complain(index, cat("a value of ", own, " components has no .", formulas::component_letter(last)));
    return static_cast<int>(node.swizzle.size());
  }

  Rule& rule_;
  std::optional<Error> error_;
};

}  // namespace

Result<> infer_components(Rule& rule) { return Counter(rule).run(); }

}  // namespace lockstep::rules
