// glslang walks its syntax tree by recursion, so a source that would make that tree too deep is refused first.
#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep::source {

// `source` is preprocessed: it has no comments or macros, and its lines are those of the file.
Result<> check_limits(std::string_view source, const std::string& path);

}  // namespace lockstep::source
