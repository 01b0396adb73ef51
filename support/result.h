// How input that may be wrong is reported.
#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

namespace lockstep {

// A place in a shader's source. Line 0 means that it is not known.
struct Location {
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Error {
  std::string message;       // Complete: names the file, the place and the cause.
  bool unsupported = false;  // The input is valid, but uses the feature that `message` names.
};

template <typename T = void>
using Result = std::expected<T, Error>;

inline std::unexpected<Error> fail(std::string message) { return std::unexpected(Error{std::move(message)}); }
inline std::unexpected<Error> unsupported(std::string feature) {
  return std::unexpected(Error{std::move(feature), true});
}

}  // namespace lockstep
