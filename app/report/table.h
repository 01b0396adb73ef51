// Rows of text in aligned columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::report {

// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

std::string to_text(const Table& table, std::string_view indent = "  ");

}  // namespace lockstep::report
