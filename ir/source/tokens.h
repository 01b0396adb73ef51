// The tokens of GLSL or HLSL, as far as finding and replacing words needs them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace lockstep::source {

// Each is a view into the text, so it also gives its place there.
using Tokens = std::span<const std::string_view>;

// A word, a number, a string, a whole directive or one other character. Comments are left out.
std::vector<std::string_view> tokenize(std::string_view text);
// The tokens within a directive: {"version", "300", "es"}. None for any other token.
std::vector<std::string_view> directive_words(std::string_view token);

bool is_word(std::string_view token);
// Whether `word` is in a list that spaces part.
bool is_among(std::string_view word, std::string_view list);
// Empty beyond either end.
inline std::string_view token_at(Tokens tokens, size_t index) { return index < tokens.size() ? tokens[index] : ""; }
// The bracket that closes the one at `open`, or else the last token.
size_t closing(Tokens tokens, size_t open);

}  // namespace lockstep::source
