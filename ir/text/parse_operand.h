// Parses the sources of instructions: the values of one function, literals, swizzles and modifiers.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "ir/text/parse_body.h"
#include "support/strings.h"

namespace lockstep::text {

// A source as it is written. A value is looked up, and a bare literal typed, only when it is resolved.
struct Source {
  const Token* token = nullptr;  // The value or the bare literal. Null for a slot that was left out.
  Instr* literal = nullptr;      // A typed literal.
  const Token* swizzle = nullptr;
  bool abs = false;
  bool neg = false;
  bool invert = false;

  bool is_bare() const { return literal == nullptr && (token == nullptr || token->kind != Token::Kind::kValue); }
};

using Sources = SmallVector<Source, 4>;

class OperandParser {
 public:
  OperandParser(Tokens& tokens, Declarations& declarations, Function& function);

  void define(Instr* value, std::string_view name);
  bool is_defined(std::string_view name) const { return values_.contains(name); }

  Source parse_source();
  // With commas between them. There may be none.
  Sources parse_list();
  // `type` is for a bare literal. If it is void, the literal's looks decide.
  Operand resolve(Source source, Type type);

 private:
  Instr* parse_typed_literal();

  Tokens& tokens_;
  Function& function_;
  std::pmr::unordered_map<std::string_view, Instr*> values_;
};

template <typename Map>
auto look_up(const Map& map, const Token& name, std::string_view sign) {
  const auto found = map.find(name.text);
  if (found != map.end()) return found->second;
  std::vector<std::string_view> known;
  for (const auto& entry : map) known.push_back(entry.first);
  std::ranges::sort(known);
  reject(name, cat("'", sign, name.text, "' is not defined", suggestion(name.text, known)));
}

}  // namespace lockstep::text
