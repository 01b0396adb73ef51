// Changes to GLSL as text. The compiler and the interpreter throw out those that make no sense.
#include <algorithm>
#include <array>
#include <cctype>

#include "fuzz/programs/glsl/generate.h"
#include "fuzz/programs/glsl/types.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

using Lines = std::vector<std::string>;

// Any word of a group may stand for another.
constexpr auto kAlike = std::to_array<std::string_view>(
    {" + , - , * ", " & , | , ^ ", " < , <= , > , >= , == , != ", " += , -= , *= ", "++,--", " && , || ",
     "break;,continue;", "min(,max(", " << , >> ", " for (, [[unroll]] for ("});

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), is_word_letter)) != text.end();) {
    const auto* end = std::find_if_not(at, text.end(), is_word_letter);
    words.emplace_back(std::exchange(at, end), end);
  }
  return words;
}

bool change_operator(std::string& line, Random& random) {
  const std::vector<std::string_view> group = split(random.pick(kAlike), ',');
  const std::string_view old = random.pick(group);
  const size_t at = line.find(old, random.chance(50) ? 0 : random.below(line.size()));
  const std::string_view other = random.pick(group);
  if (at == std::string::npos || other == old) return false;
  line.replace(at, old.size(), other);
  return true;
}

// A number becomes one near it or an extreme one, and a variable another of its kind.
bool change_word(std::string& line, std::string_view text, Random& random) {
  const std::vector<std::string_view> words = words_of(line);
  if (words.empty()) return false;
  const std::string_view word = random.pick(words);
  std::string other;
  if (is_digit(word[0]) && !word.contains('x')) {
    const int64_t number = std::strtoll(std::string(word).c_str(), nullptr, 10);
    const std::array<int64_t, 8> choices = {number + 1, number - 1, number + 2, number - 2, 0, 1, INT32_MAX, INT32_MIN};
    other = integer_literal(word.ends_with('u') ? kUint : kInt, random.pick(choices));
  } else if (word.size() > 1 && is_digit(word[1])) {
    std::vector<std::string_view> names = words_of(text.substr(0, text.find(line)));
    names.push_back(word);
    std::erase_if(names,
                  [&](std::string_view name) { return name.size() < 2 || name[0] != word[0] || !is_digit(name[1]); });
    other = random.pick(names);
  }
  // A name that follows a type is being declared.
  const size_t at = word.data() - line.data();
  if (other.empty() || other == word || (at > 1 && line[at - 1] == ' ' && is_word_letter(line[at - 2]))) return false;
  line.replace(at, word.size(), other);
  return true;
}

// Deletes a simple statement, or copies or moves it to a place nearby.
bool move_statement(Lines& lines, size_t index, Random& random) {
  if (!lines[index].ends_with(';') || trim(lines[index]).starts_with('}')) return false;
  const std::string statement = lines[index];
  const std::vector<std::string_view> words = split(trim(statement), ' ');
  if (words.size() > 1 && !words[1].empty() && is_word_letter(words[1][0])) return false;  // A declaration.
  if (random.chance(65)) lines.erase(lines.begin() + static_cast<ptrdiff_t>(index));
  const size_t to = std::min(std::max<size_t>(index + random.below(7), 3) - 3, lines.size() - 1);
  if (random.chance(75)) lines.insert(lines.begin() + static_cast<ptrdiff_t>(to), statement);
  return true;
}

}  // namespace

Program mutate(const Program& program, Random& random) {
  const std::vector<std::string_view> parts = split(trim(program.text), '\n');
  Lines lines(parts.begin(), parts.end());
  // What stands before the first function is the interface.
  const size_t first =
      std::ranges::find_if(parts,
                           [](std::string_view line) { return line.contains("main(") || line.contains(" fn0("); }) -
      parts.begin();
  for (int attempt = 0; attempt < 64 && first < lines.size(); ++attempt) {
    const size_t index = first + random.below(lines.size() - first);
    // Most of what shows a value is the same hash.
    if (lines[index].contains(" * 31) + ") && random.chance(85)) continue;
    const bool changed = random.chance(60)   ? change_operator(lines[index], random)
                         : random.chance(75) ? change_word(lines[index], program.text, random)
                                             : move_statement(lines, index, random);
    if (changed) break;
  }
  return {program.stage, join(lines, "\n") + '\n'};
}

}  // namespace lockstep::fuzz::glsl
