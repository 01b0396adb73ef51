// Small string helpers, so that no header needs <format> or <sstream>.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// One argument of cat().
class Piece {
 public:
  Piece(std::string_view text) : view_(text) {}
  Piece(const char* text) : view_(text) {}
  Piece(const std::string& text) : view_(text) {}
  Piece(char letter) : owned_(1, letter) {}
  Piece(double number);
  template <std::integral T>
  Piece(T number) : owned_(std::to_string(number)) {}

  std::string_view view() const { return owned_.empty() ? view_ : owned_; }

 private:
  std::string_view view_;
  std::string owned_;
};

std::string cat_pieces(std::initializer_list<Piece> pieces);

// cat("lane ", 3, " of ", name)
template <typename... T>
std::string cat(const T&... pieces) {
  return cat_pieces({Piece(pieces)...});
}

// "0x002a", padded to at least `digits`.
std::string hex(uint64_t value, int digits = 1);
// `number` with that many decimals, in any locale.
std::string fixed(double number, int decimals);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
// "; did you mean 'x'?" for the nearest of `known`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace lockstep
