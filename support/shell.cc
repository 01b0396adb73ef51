#include "support/shell.h"

#include <utility>

#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

// Follows a shell command letter by letter, to say which quotes are open. Within $( ) they start afresh.
class Quoting {
 public:
  // A quote, a backslash, or 0 where letters have their meaning.
  char open() const { return escaped_ ? '\\' : levels_.back() == '(' ? '\0' : levels_.back(); }
  bool is_outermost() const { return !escaped_ && levels_.size() == 1; }

  void read(char letter) {
    const char quote = open();
    const bool after_dollar = std::exchange(after_dollar_, letter == '$' && !escaped_);
    escaped_ = false;
    if (quote == '\\' || (quote == '\'' && letter != '\'')) return;
    if (letter == '\\') {
      escaped_ = true;
    } else if (levels_.size() > 1 && letter == (quote == 0 ? ')' : quote)) {
      levels_.pop_back();
    } else if (letter == '(' ? quote == 0 || after_dollar : quote == 0 && (letter == '\'' || letter == '"')) {
      levels_ += letter;
    }
  }

 private:
  std::string levels_ = "(";
  bool escaped_ = false;
  bool after_dollar_ = false;
};

}  // namespace

Result<std::vector<std::string>> split_command(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (quote == 0 && std::string_view(" \t\r\n").contains(letter)) {
      in_word = false;
      continue;
    }
    if (quote == 0 && std::string_view("|<>;&").contains(letter)) {
      return fail(
          cat("the command has '", letter, "', but no shell runs it; quote it, or put the command in a script"));
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter == '\\' && quote != '\'' && i + 1 < command.size() ? command[++i] : letter;
    }
  }
  if (quote != 0) return fail(cat("the command has an unclosed ", quote));
  if (words.empty()) return fail("the command is empty");
  return words;
}

std::string quote_word(std::string_view word) {
  const bool is_plain = !word.empty() && word.find_first_of(" \t\r\n'\"\\|<>;&$`*?[](){}#~!") == std::string::npos;
  return is_plain ? std::string(word) : cat('\'', replace_all(std::string(word), "'", "'\\''"), '\'');
}

std::string quote_to_show(std::string_view word) {
  if (printable(word) == word) return quote_word(word);
  return cat("$'", printable(replace_all(replace_all(std::string(word), "\\", "\\\\"), "'", "\\'")), '\'');
}

std::string quote_command(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) words.push_back(quote_word(argument));
  return join(words, " ");
}

std::string refer_to_variable(std::string_view command, std::string_view placeholder, std::string_view name) {
  std::string text;
  for (Quoting quoting; !command.empty();) {
    if (!command.starts_with(placeholder) || quoting.open() == '\\') {
      quoting.read(text.append(1, command[0]).back());
      command.remove_prefix(1);
      continue;
    }
    const std::string value = quoting.open() == '"' ? cat("${", name, '}') : cat("\"${", name, "}\"");
    text += quoting.open() == '\'' ? cat('\'', value, '\'') : value;
    command.remove_prefix(placeholder.size());
  }
  return text;
}

std::vector<std::string> programs_of_pipeline(std::string_view command) {
  std::vector<std::string_view> stages;
  Quoting quoting;
  size_t start = 0;
  for (size_t at = 0; at < command.size(); quoting.read(command[at++])) {
    if (!quoting.is_outermost()) continue;
    // What runs after another command may depend on what that did, as after a `cd`.
    const bool redirects = command[at] == '&' && at > 0 && command[at - 1] == '>';
    if (!redirects && (std::string_view(";&\n#").contains(command[at]) || command.substr(at).starts_with("||")))
      return {};
    if (command[at] != '|') continue;
    stages.push_back(command.substr(start, at - start));
    start = at + 1;
  }
  stages.push_back(command.substr(start));
  std::vector<std::string> programs;
  for (const std::string_view stage : stages) {
    const std::string_view word = trim(stage).substr(0, trim(stage).find_first_of(" \t"));
    if (quote_word(word) == word && !word.contains('=')) programs.emplace_back(word);
  }
  return programs;
}

}  // namespace lockstep
