// Works on lines and brackets, as the generator lays them out, and leaves it to the compiler to throw out what makes
// no sense: first whole statements, then the constructs around them, then variables, types and operands.
#include <algorithm>
#include <array>
#include <cctype>

#include "fuzz/programs/glsl/generate.h"
#include "fuzz/reduce/reduce_program.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using Lines = std::vector<std::string>;

struct Span {
  size_t begin;
  size_t end;
};

constexpr auto kLeaves = std::to_array<std::string_view>(
    {"0", "1", "true", "false", "si[0]", "si[1]", "sf[0]", "si[(ID & 7u)]", "sf[(ID & 7u)]"});
constexpr auto kPlainer =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"precise ", ""},
                                                                  {"mediump ", ""},
                                                                  {"[[unroll]] ", ""},
                                                                  {"[[dont_unroll]] ", ""},
                                                                  {" [[maximally_reconverges]]", ""},
                                                                  {"inout ", ""},
                                                                  {" += ", " = "},
                                                                  {" -= ", " = "},
                                                                  {" *= ", " = "},
                                                                  {" ^= ", " = "},
                                                                  {" |= ", " = "},
                                                                  {"(ID + ", "("},
                                                                  {"local_size_x = 32", "local_size_x = 8"}});

bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool opens(std::string_view line) { return line.ends_with('{'); }
bool closes(std::string_view line) { return trim(line).starts_with('}'); }

// The line that closes the block which that one opens; or that one itself.
size_t close_of(const Lines& lines, size_t index) {
  for (int depth = opens(lines[index]) ? 1 : 0; depth > 0 && index + 1 < lines.size();) {
    depth -= closes(lines[++index]) ? 1 : 0;
    depth += depth > 0 && opens(lines[index]) ? 1 : 0;
  }
  return index;
}

// Just past the statement that starts there, with its `else`.
size_t end_of(const Lines& lines, size_t index) {
  while (opens(lines[index]) && index + 1 < lines.size()) index = close_of(lines, index);
  return index + 1;
}

Lines spliced(const Lines& lines, Span gone, std::span<const std::string> instead = {}) {
  Lines result(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(gone.begin));
  result.append_range(instead);
  result.append_range(std::span(lines).subspan(gone.end));
  return result;
}

// Just past the name or the brackets that start there, and the calls, indices and fields that follow.
size_t end_of_term(std::string_view line, size_t at) {
  for (int depth = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '(' || letter == '[') ++depth;
    if (depth == 0 && !is_name_letter(letter) && letter != '.') break;
    if (letter == ')' || letter == ']') --depth;
  }
  return at;
}

// Outer ones first.
std::vector<Span> terms_in(std::string_view line, Span within) {
  std::vector<Span> terms;
  for (size_t at = within.begin; at < within.end; ++at) {
    const char before = at == 0 ? ' ' : line[at - 1];
    if (is_name_letter(before) || before == '.' || before == ']' || (!is_name_letter(line[at]) && line[at] != '('))
      continue;
    const size_t end = end_of_term(line, at);
    // A keyword or a type is followed by more, with no sign between.
    const bool is_keyword =
        end + 1 < line.size() && line[end] == ' ' && (is_name_letter(line[end + 1]) || line[end + 1] == '(');
    if (!is_keyword) terms.push_back({at, end});
  }
  return terms;
}

std::string renamed(std::string_view line, std::string_view name, std::string_view by) {
  std::string result;
  for (size_t at = 0; at < line.size();) {
    const size_t end = std::max<size_t>(std::find_if_not(&line[at], line.end(), is_name_letter) - line.begin(), at + 1);
    const std::string_view word = line.substr(at, end - at);
    result += word == name ? by : word;
    at = end;
  }
  return result;
}

std::string indented(const Lines& lines) {
  std::string text;
  size_t depth = 0;
  for (const std::string& line : lines) {
    depth -= closes(line) && depth > 0 ? 1 : 0;
    append(text, std::string(2 * depth, ' '), line, '\n');
    depth += opens(line) ? 1 : 0;
  }
  return text;
}

class Reducer {
 public:
  Reducer(const AcceptsProgram& accepts, const std::function<bool()>& is_over) : accepts_(accepts), is_over_(is_over) {}

  void run(const Program& program) {
    adopt(program);
    become_compute();
    for (bool again = true; again && !is_over_();) {
      while (on_each_line(&Reducer::drop_statements)) {
      }
      again = on_each_line(&Reducer::unwrap);
      again |= on_each_line(&Reducer::simplify_terms);
      again |= on_each_line(&Reducer::inline_variable);
      again |= on_each_line(&Reducer::simplify_words);
      again |= become_compute();
    }
    // Last, since the other steps find their way by the brackets.
    on_each_line(&Reducer::drop_brackets);
  }

 private:
  void adopt(const Program& program) {
    stage_ = *program.stage;
    lines_.clear();
    for (const std::string_view line : split(trim(program.text), '\n')) lines_.emplace_back(trim(line));
  }

  // That stage needs no features, and gets an Amber script.
  bool become_compute() {
    if (stage_ == Stage::kCompute) return false;
    const Program program = glsl::as_compute({stage_, indented(lines_)});
    if (!accepts_(program)) return false;
    adopt(program);
    return true;
  }

  // From the last up, since a declaration can go only after its uses.
  bool on_each_line(bool (Reducer::*step)(size_t)) {
    bool progress = false;
    for (size_t index = lines_.size(); index-- > 1 && !is_over_();) {
      while (index < lines_.size() && (this->*step)(index)) progress = true;
    }
    return progress;
  }

  bool accept(Lines lines) {
    if (is_over_() || lines == lines_ || !accepts_({stage_, indented(lines)})) return false;
    lines_ = std::move(lines);
    return true;
  }

  bool accept_text(size_t index, Span gone, std::string_view instead) {
    Lines lines = lines_;
    lines[index].replace(gone.begin, gone.end - gone.begin, instead);
    return accept(std::move(lines));
  }

  // Where one can go, often many of those before it can.
  bool drop_statements(size_t index) {
    if (closes(lines_[index]) || !accept(spliced(lines_, {index, end_of(lines_, index)}))) return false;
    for (size_t count = 4; count < index; count *= 2) {
      const auto is_simple = [](const std::string& line) { return !opens(line) && !closes(line); };
      if (!std::ranges::all_of(std::span(lines_).subspan(index - count, count), is_simple) ||
          !accept(spliced(lines_, {index - count, index})))
        break;
      index -= count;
    }
    return true;
  }

  // One block of a construct takes its place, after the start of a `for`; or an `else` goes.
  bool unwrap(size_t index) {
    if (!opens(lines_[index]) || closes(lines_[index])) return false;
    const std::string head = lines_[index];
    const Span whole = {index, end_of(lines_, index)};
    for (size_t open = index; open + 1 < whole.end; open = close_of(lines_, open)) {
      Lines inner;
      if (const size_t at = head.find("for ("); at != std::string::npos)
        inner.push_back(head.substr(at + 5, head.find(';') - at - 4));
      for (size_t i = open + 1; i < close_of(lines_, open); ++i) inner.push_back(lines_[i]);
      if (accept(spliced(lines_, whole, inner))) return true;
      std::erase_if(inner, [](const std::string& line) { return line.ends_with(':') || line == "break;"; });
      if (accept(spliced(lines_, whole, inner))) return true;
      if (open != index && accept(spliced(lines_, {open, whole.end - 1}))) return true;
    }
    return false;
  }

  bool inline_variable(size_t index) {
    const std::string line = lines_[index];
    const size_t equals = line.find(" = ");
    if (equals == std::string::npos || !line.ends_with(';') || line.starts_with("layout")) return false;
    const size_t start = line.rfind(' ', equals - 1);
    if (start == std::string::npos) return false;
    Lines lines = spliced(lines_, {index, index + 1});
    for (std::string& other : lines)
      other =
          renamed(other, line.substr(start + 1, equals - start - 1), line.substr(equals + 3, line.size() - equals - 4));
    return accept(std::move(lines));
  }

  bool simplify_words(size_t index) {
    const std::string line = lines_[index];
    for (const auto& [words, plainer] : kPlainer) {
      const size_t at = line.find(words);
      if (at != std::string::npos && accept_text(index, {at, at + words.size()}, plainer)) return true;
    }
    // A type becomes a plainer one wherever it stands.
    for (const auto& [type, plainer] : {std::pair{"int8_t", "int"},
                                        {"int16_t", "int"},
                                        {"int64_t", "int"},
                                        {"uint8_t", "uint"},
                                        {"uint16_t", "uint"},
                                        {"uint64_t", "uint"},
                                        {"float16_t", "float"},
                                        {"float64_t", "float"}}) {
      Lines lines = lines_;
      for (std::string& other : lines) other = line.contains(type) ? renamed(other, type, plainer) : other;
      if (accept(std::move(lines))) return true;
    }
    return false;
  }

  bool simplify_terms(size_t index) {
    bool progress = false;
    const bool is_code = !lines_[index].starts_with('#') &&
                         (!lines_[index].starts_with("layout") || lines_[index].contains("local_size"));
    for (size_t number = 0; is_code && !is_over_();) {
      const std::vector<Span> terms = terms_in(lines_[index], {0, lines_[index].size()});
      if (number >= terms.size()) break;
      const bool shrank = simplify_term(index, terms[number]);
      progress |= shrank;
      number += shrank ? 0 : 1;
    }
    return progress;
  }

  // Into a part of itself or a leaf, which may be converted as the term was; or away, with its comma.
  bool simplify_term(size_t index, Span term) {
    constexpr size_t kMaxParts = 12;
    const std::string line = lines_[index];
    const std::string text = line.substr(term.begin, term.end - term.begin);
    Lines choices(kLeaves.begin(), kLeaves.end());
    for (const Span part : terms_in(line, {term.begin + 1, term.end})) {
      if (choices.size() < kLeaves.size() + kMaxParts)
        choices.push_back(line.substr(part.begin, part.end - part.begin));
    }
    if (const size_t dot = text.rfind('.'); dot != std::string::npos) choices.push_back(text.substr(0, dot));
    if (std::ranges::any_of(choices, [&](const std::string& choice) {
          return choice.size() < text.size() && accept_text(index, term, choice);
        }))
      return true;
    return line.substr(term.end).starts_with(", ") && accept_text(index, {term.begin, term.end + 2}, "");
  }

  bool drop_brackets(size_t index) {
    const std::string line = lines_[index];
    return !line.starts_with('#') && std::ranges::any_of(terms_in(line, {1, line.size()}), [&](Span term) {
      const bool stands_alone = std::string_view("([,;=").contains(line[line.find_last_not_of(' ', term.begin - 1)]) &&
                                term.end < line.size() && std::string_view(")],;").contains(line[term.end]);
      return line[term.begin] == '(' && line[term.end - 1] == ')' && stands_alone &&
             accept_text(index, term, line.substr(term.begin + 1, term.end - term.begin - 2));
    });
  }

  const AcceptsProgram& accepts_;
  const std::function<bool()>& is_over_;
  Stage stage_ = Stage::kCompute;
  Lines lines_;
};

}  // namespace

void reduce_glsl(const Program& program, const AcceptsProgram& accepts, const std::function<bool()>& is_over) {
  Reducer(accepts, is_over).run(program);
}

}  // namespace lockstep::fuzz
