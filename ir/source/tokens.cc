#include "ir/source/tokens.h"

#include <algorithm>
#include <cctype>

namespace lockstep::source {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// Up to the first line end that no backslash continues. A directive also goes on through a comment.
size_t line_length(std::string_view text, bool is_directive) {
  size_t at = 0;
  while (at < text.size() && text[at] != '\n') {
    is_directive &= !text.substr(at).starts_with("//");
    if (is_directive && text.substr(at).starts_with("/*")) {
      at = length_through(text, "*/", at + 2);
    } else {
      at += text.substr(at).starts_with("\\\n") ? 2 : 1;
    }
  }
  return at;
}

size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) return line_length(text, false);
  return text.starts_with("/*") ? length_through(text, "*/", 2) : 0;
}

size_t token_length(std::string_view text) {
  if (text[0] == '#') return line_length(text, true);
  if (text[0] == '"') return length_through(text.substr(0, text.find('\n')), "\"", 1);
  if (!is_word_letter(text[0])) return 1;
  const auto goes_on = [&](char letter) { return is_word_letter(letter) || (letter == '.' && is_digit(text[0])); };
  return std::ranges::find_if_not(text, goes_on) - text.begin();
}

}  // namespace

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : comment_length(text);
    if (length == 0) {
      length = token_length(text);
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

std::vector<std::string_view> directive_words(std::string_view token) {
  return token.starts_with('#') ? tokenize(token.substr(1)) : std::vector<std::string_view>{};
}

bool is_word(std::string_view token) {
  return !token.empty() && !is_digit(token[0]) && std::ranges::all_of(token, is_word_letter);
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

size_t closing(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t i = open; i < tokens.size(); ++i) {
    if (is_among(tokens[i], "( [ {")) ++depth;
    if (is_among(tokens[i], ") ] }") && --depth == 0) return i;
  }
  return tokens.size() - 1;
}

}  // namespace lockstep::source
