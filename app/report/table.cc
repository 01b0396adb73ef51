#include "app/report/table.h"

#include <algorithm>

#include "support/unicode.h"

namespace lockstep::report {
namespace {

size_t width_of(std::string_view text) { return to_code_points(printable(text)).size(); }

}  // namespace

std::string to_text(const Table& table, std::string_view indent) {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : table) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i)
      text += printable(row[i]) + std::string(widths[i] + kGap - width_of(row[i]), ' ');
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

}  // namespace lockstep::report
