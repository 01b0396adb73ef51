#include "tests/support/twins.h"

#include <regex>

#include "support/files.h"
#include "support/strings.h"

namespace lockstep {

// A shift has a blank on either side.
std::string TwinCase::side(bool is_after, bool is_wrong) const {
  const std::string twin = std::regex_replace(text, std::regex("`([^']*)'([^`]*)`"), is_wrong ? "$2" : "$1");
  return std::regex_replace(twin, std::regex(R"(<<(?![ =])([^]*?)\|\|\|((?:[^]*?[^ ])??)>>)"), is_after ? "$2" : "$1");
}

std::string TwinCase::identifier() const { return std::regex_replace(title, std::regex("[^a-z0-9]+"), "_"); }

std::vector<TwinCase> read_twin_cases(const std::string& path) {
  const std::string file = read_text_file(path).value();
  std::vector<TwinCase> cases;
  for (const std::string_view line : split(file, '\n')) {
    if (line.starts_with("== ")) {
      const size_t colon = std::min(line.find(": "), line.size());
      cases.push_back({std::string(line.substr(3, colon - 3)), std::string(line.substr(colon))});
    } else if (!cases.empty()) {
      cases.back().text += cat(line, '\n');
    }
  }
  return cases;
}

}  // namespace lockstep
