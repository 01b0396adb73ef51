#include "ir/source/limits.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

constexpr size_t kMaxOperators = 4096;

// What is within one pair of brackets.
struct Level {
  size_t outer_operators;  // In the expressions around it, so far.
  bool is_list;            // Its commas part arguments or initialisers, and are no operators.
};

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

bool opens_list(std::string_view before, char bracket) {
  before = before.substr(0, before.find_last_not_of(" \t\n") + 1);
  if (bracket == '{') return before.ends_with('=') || before.ends_with(',') || before.ends_with('{');
  const std::string_view word(std::find_if_not(before.rbegin(), before.rend(), is_word_letter).base(), before.end());
  constexpr std::string_view kStatements[] = {"if", "for", "while", "switch", "return", "else", "do"};
  return before.ends_with(']') || (!word.empty() && !std::ranges::contains(kStatements, word));
}

}  // namespace

Result<> check_limits(std::string_view source, const std::string& path) {
  std::vector<Level> levels = {{0, false}};
  size_t operators = 0;
  size_t statements = 0;
  size_t line = 1;
  for (size_t at = 0; at < source.size(); ++at) {
    const char letter = source[at];
    if (letter == '\n') {
      ++line;
    } else if (letter == ';' || (letter == ',' && levels.back().is_list)) {
      statements += letter == ';' ? 1 : 0;
      operators = levels.back().outer_operators;
    } else if (letter == '(' || letter == '[' || letter == '{') {
      levels.push_back({operators, opens_list(source.substr(0, at), letter)});
    } else if ((letter == ')' || letter == ']' || letter == '}') && levels.size() > 1) {
      operators = letter == '}' ? levels[levels.size() - 2].outer_operators : levels.back().outer_operators + 1;
      levels.pop_back();
    } else if (std::string_view("+-*/%<>=&|^!~?,.").contains(letter)) {
      ++operators;
    }
    if (levels.size() > kMaxNesting + 1) return fail(cat(path, ':', line, ": brackets nest deeper than ", kMaxNesting));
    if (operators > kMaxOperators)
      return fail(cat(path, ':', line, ": an expression has more than the limit of ", kMaxOperators, " operators"));
    if (statements > kMaxInstructions)
      return fail(cat(path, ':', line, ": the shader has more than the limit of ", kMaxInstructions, " statements"));
  }
  return {};
}

}  // namespace lockstep::source
