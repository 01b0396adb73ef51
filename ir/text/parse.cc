// Parses the declarations of a text, then the bodies of its functions, so that their order does not matter.
#include <algorithm>
#include <deque>

#include "ir/builtins/builtins.h"
#include "ir/text/parse_body.h"
#include "ir/text/scalar.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "support/files.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

using namespace text;
using enum Token::Kind;
using Shape = DataType::Shape;

// Stands for a stride that the text leaves out.
constexpr uint64_t kUnset = UINT64_MAX;

template <typename Owner, size_t kCount>
bool accept_switch(Tokens& tokens, const std::array<Field<Owner, bool>, kCount>& switches, Owner& owner) {
  return std::ranges::any_of(
      switches, [&](const auto& field) { return tokens.accept(field.word) && (owner.*field.member = true); });
}

void expect_version(Tokens& tokens) {
  tokens.skip_newlines();
  if (!tokens.accept("lockstep")) tokens.expected(cat("the version line 'lockstep ", kTextVersion, "'"));
  const Token& token = tokens.peek();
  const uint64_t version = tokens.expect_number(UINT32_MAX);
  if (version == kTextVersion) return;
  reject(token, cat("this text has format version ", version, ", but this Lockstep reads version ", kTextVersion));
}

// Before the rest is scanned, since another version may have other tokens.
void check_version(std::string_view source) {
  const size_t line = source.starts_with("lockstep ") ? 0 : source.find("\nlockstep ");
  if (line == std::string_view::npos) return;
  Tokens head(source.substr(0, source.find('\n', line + 1)));
  expect_version(head);
}

class Parser {
 public:
  Parser(std::string_view source, std::string_view file_name) : tokens_(source) { shader_.source_name = file_name; }

  Shader run() {
    expect_version(tokens_);
    for (tokens_.skip_newlines(); !tokens_.at(kEnd); tokens_.skip_newlines()) parse_declaration();
    declare_functions();
    declarations_.entry = &shader_.entry();
    for (const Head& head : heads_) {
      tokens_.seek(head.body);
      if (tokens_.peek().is("{")) parse_body(tokens_, declarations_, *head.function);
    }
    if (const std::optional<Violation> violation = find_violation(shader_)) report(*violation);
    if (has_source_ || !declarations_.origins.empty()) restore_origins();
    return std::move(shader_);
  }

 private:
  struct Head {
    const Token* name = nullptr;
    size_t signature = 0;  // Token positions.
    size_t body = 0;
    bool is_entry = false;
    bool is_builtin = false;
    Function* function = nullptr;
  };

  void parse_declaration() {
    const Location location = tokens_.peek().location;
    if (tokens_.accept("shader")) {
      info_location_ = location;
      while (accept_shader_option()) {
      }
      tokens_.expect_statement_end(kStageWords);
    } else if (const std::optional<size_t> storage = tokens_.accept_one_of(kStorageWords)) {
      parse_variable(static_cast<Storage>(*storage));
    } else if (tokens_.accept("use")) {
      parse_library_builtin();
    } else {
      skip_function();
    }
  }

  void parse_library_builtin() {
    const std::vector<std::string_view> names = builtin_names();
    const std::optional<size_t> index = tokens_.accept_one_of(names);
    if (!index) tokens_.expected("a builtin such as mix", names);
    tokens_.expect(":");
    const Token& type = tokens_.peek();
    Function* builtin = define_builtin(shader_, names[*index], tokens_.expect_type());
    if (builtin == nullptr) reject(type, "a builtin takes floats");
    declarations_.functions.emplace(builtin->name, builtin);
    tokens_.expect_statement_end();
  }

  bool accept_attribute(std::vector<Attribute>& attributes) {
    if (!tokens_.accept("#")) return false;
    attributes.push_back({.name = tokens_.expect_text()});
    if (tokens_.accept("=")) attributes.back().value = tokens_.expect_text();
    return true;
  }

  bool accept_shader_option() {
    if (const std::optional<size_t> stage = tokens_.accept_one_of(kStageWords)) {
      shader_.stage = static_cast<Stage>(*stage);
    } else if (tokens_.accept_key("workgroup")) {
      for (uint32_t& size : shader_.workgroup_size) {
        tokens_.expect(&size == shader_.workgroup_size.data() ? "(" : ",");
        size = tokens_.expect_number(UINT32_MAX);
      }
      tokens_.expect(")");
    } else if (tokens_.accept_key("source")) {
      shader_.source_name = tokens_.expect_text();
      has_source_ = true;
    } else {
      return accept_switch<ShaderInfo>(tokens_, kShaderSwitches, shader_) || accept_attribute(shader_.attributes);
    }
    return true;
  }

  void parse_fields(DataType& type, int depth) {
    for (tokens_.skip_newlines(); !tokens_.accept("}"); tokens_.skip_newlines()) {
      count_declaration();
      std::string name = tokens_.expect_text();
      tokens_.expect(":");
      DataType& field = type.parts.emplace_back(parse_data_type(depth + 1));
      field.name = std::move(name);
      bool has_offset = false;
      while (true) {
        if (tokens_.accept_key("offset")) {
          field.offset = tokens_.expect_number(UINT32_MAX);
          has_offset = true;
        } else if (!tokens_.accept_precision(field.precision) && !accept_attribute(field.attributes)) {
          break;
        }
      }
      has_offset_.push_back(has_offset);
      if (!tokens_.accept(",") && !tokens_.at_statement_end()) tokens_.expected("',' or '}'", kPrecisionWords);
    }
  }

  DataType parse_data_type(int depth) {
    if (depth > kMaxNesting) reject(tokens_.peek(), cat("types nest deeper than ", kMaxNesting));
    DataType type{.stride = kUnset};
    if (tokens_.accept("{")) {
      type = {.shape = Shape::kStruct};
      parse_fields(type, depth);
      return type;
    }
    const Token& start = tokens_.peek();
    if (start.is("[") || tokens_.accept("matrix") || tokens_.accept("descriptors") || tokens_.accept("vertices")) {
      type.shape = start.is("matrix") ? Shape::kMatrix : Shape::kArray;
      if (start.is("descriptors")) type.stride = kDescriptorStride;
      if (start.is("vertices")) type.stride = kVertexStride;
      tokens_.expect("[");
      type.parts.push_back(parse_data_type(depth + 1));
      if (tokens_.accept(",")) type.length = tokens_.expect_number(UINT32_MAX);
      tokens_.expect("]");
    } else if (const auto value =
                   start.text.starts_with('u') ? parse_type(cat('i', start.text.substr(1))) : std::nullopt) {
      tokens_.take();
      type.value = *value;
      type.is_unsigned = true;
    } else {
      type.value = tokens_.expect_type();
    }
    if (tokens_.accept_key("stride")) type.stride = tokens_.expect_number(kDescriptorStride - 1);
    return type;
  }

  // Fills in what the text left out from `usual`, the same type in the default layout.
  void fill_layout(DataType& type, const DataType& usual) {
    if (type.stride == kUnset) type.stride = type.shape == Shape::kValue && type.value.is_void() ? 0 : usual.stride;
    for (size_t i = 0; i < type.parts.size(); ++i) {
      fill_layout(type.parts[i], usual.parts[i]);
      if (type.shape != Shape::kStruct) continue;
      if (!has_offset_.front()) type.parts[i].offset = usual.parts[i].offset;
      has_offset_.pop_front();
    }
  }

  bool accept_variable_option(Variable& variable) {
    for (const auto& [word, member] : kVariableNumbers) {
      if (!tokens_.accept_key(word)) continue;
      variable.*member = tokens_.expect_number(UINT32_MAX);
      return true;
    }
    if (tokens_.accept_key("builtin")) {
      variable.builtin = tokens_.expect_text();
    } else if (tokens_.accept_key("name")) {
      variable.name = tokens_.expect_text();
    } else if (tokens_.accept_key("default")) {
      variable.default_value = tokens_.expect_scalar(variable.type.value);
    } else if (tokens_.accept_key("dim")) {
      const std::optional<size_t> dimension = tokens_.accept_one_of(kDimensionWords);
      if (!dimension) tokens_.expected("1d, 2d, 3d, cube, rect, buffer or subpass");
      variable.dimension = static_cast<Dimension>(*dimension);
    } else {
      return accept_switch(tokens_, kVariableSwitches, variable) || tokens_.accept_precision(variable.precision) ||
             accept_attribute(variable.attributes);
    }
    return true;
  }

  // A location or binding that is left out follows the highest so far.
  static void place(uint32_t& number, bool given, uint64_t& next, uint64_t count) {
    if (!given) number = std::min<uint64_t>(next, UINT32_MAX);
    next = std::max(next, number + count);
  }

  // Declarations cost about as much memory as instructions, so they count as such.
  void count_declaration() {
    if (++declarations_.instructions > kMaxInstructions)
      reject(tokens_.peek(), cat("the shader has more than the limit of ", kMaxInstructions, " declarations"));
  }

  void parse_variable(Storage storage) {
    count_declaration();
    const Token& name = tokens_.expect(kGlobal, "a name such as @x");
    Variable variable{.name = std::string(name.text), .storage = storage};
    if (tokens_.accept(":")) variable.type = parse_data_type(0);
    bool located = false;
    bool bound = false;
    do {
      located |= tokens_.peek().is("location");
      bound |= tokens_.peek().is("binding");
    } while (accept_variable_option(variable));
    constexpr auto kCommon = std::to_array<std::string_view>({"location", "binding", "builtin", "mediump", "arrayed"});
    tokens_.expect_statement_end(kCommon);
    DataType usual = variable.type;
    const uint64_t locations = (lay_out(usual, storage) + kLocationBytes - 1) / kLocationBytes;
    fill_layout(variable.type, usual);
    if (has_location(variable))
      place(variable.location, located, next_location_[static_cast<size_t>(storage)], locations);
    if (has_binding(variable)) place(variable.binding, bound, next_binding_, 1);
    Variable* added = shader_.add_variable(std::move(variable));
    if (!declarations_.variables.emplace(name.text, added).second)
      reject(name, cat("'@", name.text, "' is declared twice"));
    variable_locations_.push_back(name.location);
  }

  // Notes where a function stands. Which one is the entry point is known only once all have been seen.
  void skip_function() {
    if (heads_.size() == kMaxFunctions)
      reject(tokens_.peek(), cat("the shader has more than the limit of ", kMaxFunctions, " functions"));
    Head head;
    head.is_entry = tokens_.accept("entry");
    head.is_builtin = tokens_.accept("builtin");
    if (!tokens_.accept("fn")) tokens_.expected("a variable or a function", kStorageWords);
    head.name = &tokens_.expect(kWord, "the function's name");
    head.signature = tokens_.position();
    while (!tokens_.at_statement_end() && !tokens_.peek().is("{")) tokens_.take();
    const Token& brace = tokens_.peek();
    for (size_t open = tokens_.accept("{") ? 1 : 0; open != 0;) {
      if (tokens_.at(kEnd)) reject(brace, "this '{' is never closed");
      const Token& token = tokens_.take();
      if (token.is("{")) ++open;
      if (token.is("}")) --open;
    }
    heads_.push_back(head);
  }

  void declare_functions() {
    if (heads_.empty()) tokens_.expected("a function such as 'fn main() {}'");
    auto entry = std::ranges::find_if(heads_, &Head::is_entry);
    if (entry == heads_.end())
      entry = std::ranges::find_if(heads_, [](const Head& head) { return head.name->is("main"); });
    if (entry == heads_.end()) reject(*heads_[0].name, "no function is named 'main' or marked 'entry'");
    for (Head& head : heads_) {
      if (head.is_entry && &head != &*entry) reject(*head.name, "a shader has one entry point");
      head.function = &head == &*entry ? &shader_.entry() : &shader_.add_function("");
      if (!declarations_.functions.emplace(head.name->text, head.function).second) {
        reject(*head.name, cat("'", head.name->text, "' is defined twice"));
      }
      head.function->name = head.name->text;
      head.function->is_builtin = head.is_builtin;
      tokens_.seek(head.signature);
      parse_signature(*head.function);
      head.body = tokens_.position();
    }
  }

  void parse_signature(Function& function) {
    tokens_.expect("(");
    while (!tokens_.accept(")")) {
      if (!function.params().empty()) tokens_.expect(",");
      count_declaration();
      const Token& name = tokens_.expect(kValue, "a parameter such as %x");
      tokens_.expect(":");
      Instr* param = function.add_param(tokens_.expect_type());
      param->name = name.text;
      param->location = name.location;
      while (accept_instr_option(tokens_, *param)) {
      }
    }
    if (tokens_.accept("->")) function.return_type = tokens_.expect_type();
    tokens_.accept_precision(function.return_precision);
    if (tokens_.accept_key("name")) function.name = tokens_.expect_text();
    if (!tokens_.peek().is("{")) tokens_.expect_statement_end();
  }

  [[noreturn]] void report(const Violation& violation) const {
    if (violation.instr != nullptr) {
      throw SyntaxError{violation.instr->location, cat(violation.instr->info().name, ": ", violation.message)};
    }
    Location location = violation.variable != nullptr ? variable_locations_[violation.variable->id] : info_location_;
    for (const Head& head : heads_) {
      if (head.function == violation.function) location = head.name->location;
    }
    throw SyntaxError{location, violation.message};
  }

  void restore_origins() {
    for (const auto& function : shader_.functions()) {
      for (Instr* instr : function->instructions()) instr->location = declarations_.origins[instr];
    }
  }

  Tokens tokens_;
  Shader shader_;
  Declarations declarations_;
  std::vector<Head> heads_;
  std::vector<Location> variable_locations_;
  std::deque<bool> has_offset_;  // For each field of the variable at hand, inner ones first.
  Location info_location_{1, 1};
  std::array<uint64_t, kStorageWords.size()> next_location_{};
  uint64_t next_binding_ = 0;
  bool has_source_ = false;
};

std::string show(const SyntaxError& error, std::string_view source, std::string_view file_name) {
  constexpr size_t kContext = 100;
  std::string_view whole = source;
  for (uint32_t line = 1; line < error.location.line; ++line)
    whole.remove_prefix(std::min(whole.find('\n'), whole.size() - 1) + 1);
  whole = whole.substr(0, whole.find('\n'));
  const size_t column = std::min<size_t>(error.location.column - 1, whole.size());
  const size_t start = column > kContext ? column - kContext : 0;
  std::string line(whole.substr(start, 2 * kContext));
  std::ranges::replace_if(
      line, [](char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == 0x7f; }, ' ');
  return cat(file_name, ':', error.location.line, ':', error.location.column, ": ", error.message, '\n', line, '\n',
             std::string(column - start, ' '), '^');
}

}  // namespace

Result<Shader> parse_shader(std::string_view text, std::string_view file_name) {
  const std::string source = decode_text(text);
  try {
    check_version(source);
    return Parser(source, file_name).run();
  } catch (const SyntaxError& error) {
    return fail(show(error, source, file_name));
  }
}

}  // namespace lockstep
