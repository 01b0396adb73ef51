// The release. MODULE.bazel repeats it, and a test holds the two together.
#pragma once

#include <string_view>

namespace lockstep::cli {

inline constexpr std::string_view kVersion = "0.2.0";

}  // namespace lockstep::cli
