// Small string helpers, so that no header needs <format> or <sstream>.
#pragma once

#include <array>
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
  Piece(std::string_view text) : text_(text.data()), size_(text.size()) {}
  Piece(const char* text) : Piece(std::string_view(text)) {}
  Piece(const std::string& text) : Piece(std::string_view(text)) {}
  Piece(char letter) : size_(1) { own_[0] = letter; }
  Piece(double number);
  template <std::integral T>
  Piece(T number) {
    write(static_cast<uint64_t>(number), std::is_signed_v<T>);
  }

  std::string_view view() const { return {text_ != nullptr ? text_ : own_.data(), size_}; }

 private:
  void write(uint64_t number, bool is_signed);

  const char* text_ = nullptr;
  size_t size_ = 0;
  std::array<char, 24> own_;  // The longest double takes all of it.
};

void append_pieces(std::string& text, std::initializer_list<Piece> pieces);

// append(text, "lane ", 3, " of ", name). No piece may be part of `text`.
template <typename... T>
void append(std::string& text, const T&... pieces) {
  append_pieces(text, {Piece(pieces)...});
}

template <typename... T>
std::string cat(const T&... pieces) {
  std::string text;
  append(text, pieces...);
  return text;
}

// "0x002a", padded to at least `digits`.
std::string hex(uint64_t value, int digits = 1);
// `number` with that many decimals, in any locale.
std::string fixed(double number, int decimals);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
// "; did you mean 'x'?" for the nearest of `known`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace lockstep
