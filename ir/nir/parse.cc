// The frame of a print: its header, declarations, functions and control flow.

#include <algorithm>
#include <array>

#include "ir/nir/cursor.h"
#include "ir/nir/parse_statement.h"
#include "ir/nir/syntax.h"
#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

using Form = Statement::Form;

// In the order of Stage.
constexpr auto kStages =
    std::to_array<std::string_view>({"COMPUTE", "VERTEX", "FRAGMENT", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "TASK",
                                     "MESH", "RAYGEN", "INTERSECTION", "ANY_HIT", "CLOSEST_HIT", "MISS", "CALLABLE"});
constexpr auto kAccessWords =
    std::to_array<std::string_view>({"none", "coherent", "volatile", "restrict", "readonly", "writeonly", "reorderable",
                                     "speculatable", "non-uniform", "non-temporal", "include-helpers", "in-bounds"});
constexpr auto kQualifiers =
    std::to_array<std::string_view>({"bindless", "centroid", "sample", "patch", "invariant", "per_view",
                                     "per_primitive", "per_vertex", "ray_query", "fb_fetch_output"});
constexpr auto kPlacedModes =
    std::to_array<std::string_view>({"shader_in", "shader_out", "uniform", "system", "ubo", "ssbo", "image"});

// "(VARYING_SLOT_VAR0.zw, 3, 0) compact", after the name.
void read_place(Cursor place, Declaration& declaration) {
  place.expect("(");
  declaration.location = place.until(".,)");
  if (place.accept(".")) {
    const std::string_view letters = place.until(",)");
    const size_t first = std::string_view("xyzw").find(letters.substr(0, 1));
    declaration.component = first != std::string_view::npos ? first : 0;
  }
  if (place.accept(",")) {
    place.number();
    place.expect(",");
    declaration.binding = place.number();
  }
  place.expect(")");
  if (place.accept("compact")) declaration.qualifiers.emplace("compact");
}

Declaration read_declaration(Cursor& line, std::string_view file) {
  Declaration declaration{.line = line.line()};
  while (!line.accept("INTERP_MODE_")) {
    const std::string_view word = line.until(" ");
    if (word.empty() || !declaration.mode.empty()) line.reject("expected an interpolation mode");
    if (std::ranges::contains(kQualifiers, word)) {
      declaration.qualifiers.emplace(word);
    } else {
      declaration.mode = word;
    }
  }
  declaration.interpolation = line.until(" ");
  const auto next_word = [&] { return line.rest().substr(0, line.rest().find(' ')); };
  while (std::ranges::contains(kAccessWords, next_word())) declaration.qualifiers.emplace(line.until(" "));
  // An image's format starts with its channels, unless it is "none" and has been read.
  const std::string_view format = next_word();
  if (declaration.mode == "image" && format.contains('_') && format.find_first_of("0123456789") == 1)
    declaration.format = line.until(" ");
  for (const std::string_view precision : {"highp ", "mediump ", "lowp "}) line.accept(precision);

  const std::string rest = cat(line.rest(), ' ');
  const std::string_view type = line.balanced_until(" ");
  declaration.type = type;
  std::string_view name = std::string_view(rest).substr(type.size());
  if (const size_t equals = name.find(" = "); equals != std::string_view::npos) {
    declaration.initialiser = trim(name.substr(equals + 3));
    name = name.substr(0, equals);
  }
  if (std::ranges::contains(kPlacedModes, declaration.mode)) {
    const size_t place = name.rfind(" (");
    if (place == std::string_view::npos) line.reject("expected the variable's location");
    read_place(Cursor(name.substr(place), file, line.line()), declaration);
    name = name.substr(0, place);
  }
  declaration.name = trim(name);
  return declaration;
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file, uint32_t first_line)
      : text_(text), number_(first_line - 1), print_{file} {}

  Print run() && {
    std::optional<Cursor> line = next();
    if (!line) throw Error{cat(print_.file, ": is empty")};
    read_stage(*line);
    while ((line = next())) read_top(*line);
    if (print_.functions.empty()) throw Error{cat(print_.file, ':', number_, ": the shader ends before any function")};
    return std::move(print_);
  }

 private:
  // The next line that is neither empty nor a comment.
  std::optional<Cursor> next() {
    while (!text_.empty()) {
      const size_t end = std::min(text_.find('\n'), text_.size());
      const Cursor line(text_.substr(0, end), print_.file, ++number_);
      text_.remove_prefix(std::min(end + 1, text_.size()));
      if (!line.at_end() && !line.rest().starts_with("//")) return line;
    }
    return std::nullopt;
  }

  void read_stage(Cursor& line) {
    line.expect(kFirstWords);
    const auto* const stage = std::ranges::find(kStages, line.rest());
    if (stage == kStages.end()) line.refuse(cat("the stage ", line.rest()));
    print_.stage = static_cast<Stage>(stage - kStages.begin());
  }

  void read_top(Cursor& line) {
    if (line.rest().starts_with(kFirstWords))
      line.reject("a second shader starts here; `lockstep audit --nir-log` reads a whole log");
    if (line.accept("decl_var ")) {
      print_.variables.push_back(read_declaration(line, print_.file));
    } else if (line.accept("decl_function ")) {
      print_.counts_parameters |= line.rest().contains(" params)");
      is_entry_ = line.rest().contains(" (entrypoint)");
    } else if (line.accept("impl ")) {
      if (!line.rest().ends_with('{')) line.reject("expected '{' at the end of the line");
      print_.functions.push_back({std::string(line.take(line.rest().size() - 1)), is_entry_});
      statements_ = {};
      if (read_list(print_.functions.back().body, 0) != "}") line.reject("the function does not end with '}'");
    } else if (print_.functions.empty()) {
      // Each version has lines of its own here.
      const std::string key(line.until(":"));
      if (key.contains("decl_")) line.reject("this declaration is damaged");
      if (line.accept(":")) print_.header[key] = line.rest();
    } else {
      line.reject("expected a function");
    }
  }

  // Gives the line that ends the list.
  std::string_view read_list(std::vector<Statement>& list, int depth) {
    while (std::optional<Cursor> line = next()) {
      if (line->rest().starts_with('}')) return line->rest();
      if (depth > kMaxNesting / 2) line->refuse(cat("control flow that nests deeper than ", kMaxNesting / 2));
      // Whether a value diverges is an analysis's claim, and so is not trusted.
      if (!line->accept("div ")) line->accept("con ");
      if (line->accept("decl_var ")) {
        print_.functions.back().variables.push_back(read_declaration(*line, print_.file));
      } else if (line->accept("block ")) {
        list.push_back({Form::kLabel, line->line(), std::string(line->until(":"))});
      } else if (line->accept("if ")) {
        list.push_back({.form = Form::kIf, .line = line->line(), .sources = {statements_.source(*line)}});
        read_parts(*line, list.back(), "} else {", depth);
      } else if (line->accept("loop ")) {
        list.push_back({Form::kLoop, line->line()});
        read_parts(*line, list.back(), "} continue {", depth);
      } else if (!line->accept("preamble ")) {
        list.push_back(statements_.statement(*line));
      }
    }
    throw Error{cat(print_.file, ':', number_, ": the shader is cut short")};
  }

  void read_parts(const Cursor& head, Statement& construct, std::string_view between, int depth) {
    if (!head.rest().ends_with('{')) head.reject("expected '{' at the end of the line");
    std::string_view end = read_list(construct.first, depth + 1);
    if (end == between) end = read_list(construct.second, depth + 1);
    if (end != "}") head.reject(cat("this ends with '", end, "'"));
  }

  std::string_view text_;
  uint32_t number_;
  Print print_;
  StatementParser statements_;
  bool is_entry_ = false;
};

}  // namespace

Result<Print> parse_print(std::string_view text, const std::string& file, uint32_t first_line) {
  try {
    return Parser(text, file, first_line).run();
  } catch (const Error& error) {
    return std::unexpected(error);
  }
}

}  // namespace lockstep::nir
