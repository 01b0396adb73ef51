#include "ir/text/parse_operand.h"

#include <utility>

namespace lockstep::text {
namespace {

using enum Token::Kind;

bool is_literal_word(const Token& token) {
  return token.kind == kNumber || token.is("true") || token.is("false") || token.is("inf") || token.is("nan") ||
         token.is("undef");
}

Type type_by_look(const Token& token) {
  if (token.is("true") || token.is("false")) return kBool;
  if (token.is("undef")) reject(token, "the type of this undef is not known; write it as in f32(undef)");
  return is_hex(token.text) || std::ranges::all_of(token.text, is_digit) ? kI32 : kF32;
}

Operand swizzled(Instr* value, const Token& letters) {
  Swizzle pick{};
  for (size_t c = 0; c < letters.text.size(); ++c) {
    const size_t index = kComponentLetters.find(letters.text[c]);
    if (c >= kMaxComponents || index >= value->type.components) {
      reject(letters, cat("'", letters.text, "' is no swizzle of ", to_string(value->type)));
    }
    pick[c] = static_cast<uint8_t>(index);
  }
  return Operand(value).select(pick, static_cast<int>(letters.text.size()));
}

}  // namespace

OperandParser::OperandParser(Tokens& tokens, Declarations& declarations, Function& function)
    : tokens_(tokens), function_(function), values_(&declarations.memory) {
  if (&function == declarations.entry) values_.reserve(tokens.count() / 8);
}

void OperandParser::define(Instr* value, std::string_view name) {
  if (!values_.emplace(name, value).second) throw SyntaxError{value->location, cat("'%", name, "' is defined twice")};
}

Instr* OperandParser::parse_typed_literal() {
  const Token& start = tokens_.peek();
  const Type type = tokens_.expect_type();
  if (type.is_void()) reject(start, "there is no value of type void");
  tokens_.expect("(");
  if (tokens_.accept("undef")) {
    tokens_.expect(")");
    return function_.undef(type);
  }
  Bits bits{};
  bits.fill(tokens_.expect_scalar(type));
  for (int c = 1; c < type.components && (c > 1 || !tokens_.peek().is(")")); ++c) {
    tokens_.expect(",");
    bits[c] = tokens_.expect_scalar(type);
  }
  tokens_.expect(")");
  return function_.constant(type, bits);
}

Source OperandParser::parse_source() {
  Source source;
  source.invert = tokens_.accept("~");
  source.neg = tokens_.accept("-");
  source.abs = tokens_.accept("|");
  source.token = &tokens_.peek();
  if (tokens_.at(kWord) && tokens_.peek(1).is("(")) {
    source.literal = parse_typed_literal();
  } else if (tokens_.at(kValue) || is_literal_word(tokens_.peek())) {
    tokens_.take();
  } else {
    tokens_.expected("a value", kFlagWords);
  }
  if (!source.is_bare() && tokens_.accept(".")) source.swizzle = &tokens_.expect(kWord, "a swizzle such as xy");
  if (source.abs) tokens_.expect("|");
  return source;
}

Operand OperandParser::resolve(Source source, Type type) {
  if (source.token == nullptr) return function_.constant(type, {});
  Instr* value = source.literal;
  if (source.token->kind == kValue) value = look_up(values_, *source.token, "%");
  if (value == nullptr && type.is_void()) type = type_by_look(*source.token);
  if (value == nullptr && source.token->is("undef")) value = function_.undef(type);
  if (value == nullptr) {
    const uint64_t bits = scalar_of(*source.token, !source.abs && std::exchange(source.neg, false), type);
    value = function_.constant(type, {bits, bits, bits, bits});
  }
  Operand operand = source.swizzle != nullptr ? swizzled(value, *source.swizzle) : value;
  operand.abs = source.abs;
  operand.neg = source.neg;
  operand.invert = source.invert;
  return operand;
}

Sources OperandParser::parse_list() {
  Sources sources;
  if (tokens_.at_statement_end() || tokens_.peek().is("{") || tokens_.peek().is(")") || tokens_.peek().is("!"))
    return sources;
  do {
    sources.push_back(parse_source());
  } while (tokens_.accept(","));
  return sources;
}

}  // namespace lockstep::text
