#include "support/strings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace lockstep {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  for (size_t j = 0; j < row.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    size_t diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <typename... Format>
std::string chars(Format... format) {
  std::array<char, 400> buffer;
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), format...).ptr};
}

}  // namespace

Piece::Piece(double number) { size_ = std::to_chars(own_.begin(), own_.end(), number).ptr - own_.data(); }

void Piece::write(uint64_t number, bool is_signed) {
  const auto written = is_signed ? std::to_chars(own_.begin(), own_.end(), static_cast<int64_t>(number))
                                 : std::to_chars(own_.begin(), own_.end(), number);
  size_ = written.ptr - own_.data();
}

void append_pieces(std::string& text, std::initializer_list<Piece> pieces) {
  size_t size = text.size();
  for (const Piece& piece : pieces) size += piece.view().size();
  text.resize_and_overwrite(size, [&, start = text.size()](char* out, size_t) {
    out += start;
    for (const Piece& piece : pieces) out = std::ranges::copy(piece.view(), out).out;
    return size;
  });
}

std::string hex(uint64_t value, int digits) {
  const std::string text = chars(value, 16);
  return "0x" + std::string(std::max(0, digits - static_cast<int>(text.size())), '0') + text;
}

std::string fixed(double number, int decimals) { return chars(number, std::chars_format::fixed, decimals); }

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  std::string_view best;
  size_t least = 2 + (word.size() / 3);
  for (const std::string_view candidate : known) {
    const size_t distance = edit_distance(word.substr(0, 100), candidate);
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : cat("; did you mean '", best, "'?");
}

}  // namespace lockstep
