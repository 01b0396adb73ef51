#include "ir/nir/parse_statement.h"

#include <algorithm>
#include <array>
#include <bit>

#include "support/strings.h"

namespace lockstep::nir {
namespace {

using Form = Statement::Form;

constexpr auto kJumps = std::to_array<std::string_view>({"break", "continue", "return", "halt"});

// The value of a constant, which follows each use of it. It has only six decimals, so the definition counts.
bool starts_echo(std::string_view text) {
  if (text.size() < 3 || text[0] != '(') return false;
  const std::string_view first = text.substr(1, text.find_first_of(",)") - 1);
  return leading_number(first) || first == "true" || first == "false" || first.ends_with("inf") ||
         first.ends_with("nan");
}

// "exact, preserve:inf,nan"
void read_float_flags(std::string_view text, Keys& keys) {
  const size_t preserved = text.find("preserve:");
  for (const std::string_view flag : split(text.substr(0, preserved), ',')) {
    if (!trim(flag).empty()) keys[std::string(trim(flag))];
  }
  if (preserved == std::string_view::npos) return;
  for (const std::string_view flag : split(text.substr(preserved + std::string_view("preserve:").size()), ','))
    keys[cat("preserve:", trim(flag))];
}

// "(base=0, io location=VARYING_SLOT_VAR0 slots=1 mediump, xfb())", after its first bracket.
void read_keys(Cursor& line, Keys& keys) {
  const auto add = [&](std::string_view item) {
    const size_t end = std::min(item.find_first_of("=("), item.size());
    keys[std::string(item.substr(0, end))] = item.substr(item.substr(end).starts_with('=') ? end + 1 : end);
  };
  while (!line.accept(")")) {
    if (line.at_end()) line.reject("expected ')'");
    if (line.accept("io ")) {
      while (!line.at_end() && !line.rest().starts_with(',') && !line.rest().starts_with(')'))
        add(line.balanced_until(" ,)"));
    } else if (line.rest().starts_with("preserve:")) {
      read_float_flags(line.until(" )"), keys);
    } else {
      add(line.balanced_until(",)"));
    }
    line.accept(",");
  }
}

void read_constant(Cursor& line, Statement& statement) {
  statement.form = Form::kConstant;
  line.expect("(");
  for (int c = 0; c < statement.components; ++c) {
    if (c != 0) line.expect(",");
    if (statement.bits == 1 && line.accept("true")) {
      statement.constants.push_back(1);
    } else if (statement.bits == 1 && line.accept("false")) {
      statement.constants.push_back(0);
    } else {
      if (!line.rest().starts_with("0x")) line.reject("expected a constant in hex");
      statement.constants.push_back(line.number());
      if (statement.constants.back() > low_bits(statement.bits)) line.reject("the constant is too wide");
    }
  }
  if (!line.accept(")")) line.expect("=");
  line.until("");
}

// Names may hold anything, so the line is taken apart from its end: " (MODE TYPE)" is its last such part.
size_t find_mode(std::string_view text) {
  for (size_t at = text.rfind(" ("); at != std::string_view::npos && at != 0; at = text.rfind(" (", at - 1)) {
    const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_|", at + 2);
    if (end != std::string_view::npos && end > at + 2 && text[end] == ' ') return at;
  }
  return std::string_view::npos;
}

}  // namespace

Source StatementParser::source(Cursor& line) const {
  line.expect("%");
  Source source{static_cast<uint32_t>(line.number())};
  if (const auto named = names_.find(source.value); named != names_.end()) line.accept(named->second);
  if (starts_echo(line.rest())) {
    line.until(")");
    line.expect(")");
  }
  if (!line.follows_space() && line.accept(".")) source.swizzle = line.until(" ,)]");
  return source;
}

Statement StatementParser::statement(Cursor& line) {
  Statement statement{.line = line.line()};
  if (leading_number(line.rest())) {
    definition(line, statement);
    operation(line, statement);
  } else if (line.accept("@")) {
    intrinsic(line, statement);
  } else if (line.accept("call ")) {
    call(line, statement);
  } else if (std::ranges::contains(kJumps, line.rest())) {
    statement.form = Form::kJump;
    statement.name = line.until("");
  } else if (line.rest().starts_with("goto") || line.rest().starts_with("cmat_call") || line.rest() == "abort") {
    line.refuse(cat("NIR's ", line.until(" ")));
  } else {
    line.reject("expected an instruction");
  }
  if (!line.at_end() && !line.rest().starts_with("//")) line.reject("expected the end of the line");
  return statement;
}

void StatementParser::definition(Cursor& line, Statement& statement) {
  const uint64_t bits = line.number();
  const uint64_t components = line.accept("x") ? line.number() : 1;
  if (bits != 1 && (bits < 8 || bits > 64 || !std::has_single_bit(bits))) line.reject("no value has that width");
  if (components == 0 || components > kWidestVector) line.reject("a value has 1 to 16 components");
  statement.bits = static_cast<int>(bits);
  statement.components = static_cast<int>(components);
  line.expect("%");
  statement.result = static_cast<uint32_t>(line.number());
  if (line.rest().starts_with('.')) names_[statement.result] = line.take(line.rest().find(" = "));
  line.expect("=");
}

void StatementParser::operation(Cursor& line, Statement& statement) const {
  if (line.accept("@")) return intrinsic(line, statement);
  if (line.accept("(")) return texture(line, statement);
  statement.name = line.until(" !.");
  if (statement.name == "load_const") return read_constant(line, statement);
  if (statement.name.starts_with("deref_")) return deref(line, statement);
  if (statement.name == "undefined") {
    statement.form = Form::kUndefined;
  } else if (statement.name == "phi") {
    statement.form = Form::kPhi;
    for (bool more = !line.at_end(); more; more = line.accept(",")) {
      const std::string block(line.until(":"));
      line.expect(":");
      // What looks like a swizzle is the name of a value that comes later.
      statement.sources.push_back({.value = source(line).value, .role = block});
    }
  } else {
    alu(line, statement);
  }
}

void StatementParser::alu(Cursor& line, Statement& statement) const {
  if (line.accept("!")) statement.keys["!"];
  while (line.accept(".")) statement.keys[std::string(line.until(" ."))];
  for (bool more = true; more; more = line.accept(",")) statement.sources.push_back(source(line));
  if (line.accept("//")) read_float_flags(line.until(""), statement.keys);
}

void StatementParser::intrinsic(Cursor& line, Statement& statement) const {
  statement.form = Form::kIntrinsic;
  statement.name = line.until(" ");
  if (line.rest().starts_with("(%")) {
    line.expect("(");
    for (bool more = true; more; more = line.accept(",")) statement.sources.push_back(source(line));
    line.expect(")");
  }
  if (line.accept("(")) read_keys(line, statement.keys);
}

void StatementParser::texture(Cursor& line, Statement& statement) const {
  statement.form = Form::kTexture;
  statement.keys["dest_type"] = line.until(")");
  line.expect(")");
  statement.name = line.until(" ,");
  line.accept("(pre-dispatchable)");
  const auto role = [&] {
    line.expect("(");
    const std::string name(line.until(")"));
    line.expect(")");
    return name;
  };
  for (line.accept(","); !line.at_end(); line.accept(",")) {
    if (line.rest().starts_with('%')) {
      statement.sources.push_back(source(line));
      statement.sources.back().role = role();
    } else if (line.accept("{")) {
      for (int i = 0; i < 8; ++i) {
        line.until("-0123456789");
        statement.constants.push_back(line.number());
      }
      line.until("}");
      line.expect("} (offsets)");
    } else if (const std::string_view item = line.until("(,"); line.rest().starts_with('(')) {
      statement.keys[role()] = item;
    } else {
      statement.keys[std::string(item)];
    }
  }
}

void StatementParser::deref(Cursor& line, Statement& statement) const {
  statement.form = Form::kDeref;
  std::string_view text = line.rest().substr(0, line.rest().find("  // &"));
  if (text.ends_with("  (in bounds)")) text = text.substr(0, text.rfind("  ("));
  if (const size_t stride = text.rfind("  (ptr_stride="); stride != std::string_view::npos) {
    statement.keys["ptr_stride"] = text.substr(text.find('=', stride) + 1);
    text = text.substr(0, stride);
  }
  const size_t mode = find_mode(text);
  if (mode == std::string_view::npos || !text.ends_with(')')) line.reject("expected '(MODE TYPE)' at the end");
  Cursor kind(text.substr(mode + 2, text.size() - mode - 3), "", 0);
  statement.keys["mode"] = kind.until(" ");
  for (const std::string_view precision : {"highp ", "mediump ", "lowp "}) kind.accept(precision);
  statement.keys["type"] = kind.rest();

  const size_t tail = line.rest().size() - mode;
  const auto name = [&] { return line.take(line.rest().size() - std::min(tail, line.rest().size())); };
  if (statement.name == "deref_var") {
    line.expect("&");
    statement.keys["name"] = name();
  } else if (statement.name == "deref_cast") {
    line.take(text.rfind("*)%", mode));
    line.expect("*)");
    statement.sources.push_back(source(line));
  } else if (statement.name == "deref_struct") {
    line.expect("&");
    statement.sources.push_back(source(line));
    line.expect("->");
    statement.keys["name"] = name();
  } else {
    line.expect("&(*");
    statement.sources.push_back(source(line));
    line.expect(")[");
    if (line.rest().starts_with('%')) {
      statement.sources.push_back(source(line));
    } else if (!line.accept("*")) {
      statement.constants.push_back(line.number());
    }
    line.expect("]");
  }
  line.until("");
}

void StatementParser::call(Cursor& line, Statement& statement) const {
  statement.form = Form::kCall;
  if (line.rest().contains(" (indirect %")) line.refuse("an indirect call");
  // Newer versions name each parameter before its value; the caller knows which function's name this starts with.
  statement.name = line.take(line.rest().find(" %"));
  while (!line.at_end()) {
    line.until("%");
    statement.sources.push_back(source(line));
  }
}

}  // namespace lockstep::nir
