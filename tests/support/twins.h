// Files of rewrites, each with a wrong twin. `== title[: words]` starts a case, <<BEFORE|||AFTER>> marks where its two
// sides differ, and `right'wrong` where the twin does.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

struct TwinCase {
  std::string title;
  std::string words;
  std::string text;

  std::string side(bool is_after, bool is_wrong) const;
  // Its title, as the name of a test.
  std::string identifier() const;
};

std::vector<TwinCase> read_twin_cases(const std::string& path);

}  // namespace lockstep
