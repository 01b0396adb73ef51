// Reads a file of any size, or a pipe, line by line.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep {

class LineReader {
 public:
  // "-" is the standard input.
  explicit LineReader(std::string path);
  ~LineReader();
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  // As decode_text() gives it, and valid until the next call. Nothing at the end, or after an error.
  std::optional<std::string_view> next();
  const Result<>& status() const { return status_; }

 private:
  bool read_more();

  std::string path_;
  int file_;
  Result<> status_;
  std::string bytes_;
  std::string text_;
  size_t at_ = 0;
};

}  // namespace lockstep
