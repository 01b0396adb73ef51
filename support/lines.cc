#include "support/lines.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/limits.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

// Where the last whole line ends; 0 if there is none. A "\r" at the very end may be half of "\r\n".
size_t end_of_lines(std::string_view bytes) {
  const size_t feed = bytes.rfind('\n');
  const size_t end =
      (feed != std::string_view::npos ? feed
                                      : bytes.substr(0, bytes.size() - std::min<size_t>(bytes.size(), 4)).rfind('\r')) +
      1;
  // A unit of UTF-16 is not cut in two.
  const size_t whole = bytes.contains('\0') ? end + (end % 2) : end;
  return whole <= bytes.size() ? whole : 0;
}

}  // namespace

LineReader::LineReader(std::string path)
    : path_(std::move(path)),
      file_(path_ == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_ < 0) status_ = fail(cat(path_, ": cannot read it: ", std::strerror(errno)));
}

LineReader::~LineReader() {
  if (file_ >= 0) close(file_);
}

bool LineReader::read_more() {
  size_t end = 0;
  for (std::array<char, 1 << 16> chunk; end == 0 && status_;) {
    const ssize_t count = read(file_, chunk.data(), chunk.size());
    if (count < 0 && errno != EINTR) status_ = fail(cat(path_, ": cannot read it: ", std::strerror(errno)));
    bytes_.append(chunk.data(), std::max<ssize_t>(count, 0));
    if (count == 0 && bytes_.empty()) return false;
    end = count == 0 || bytes_.size() > kMaxFileBytes ? bytes_.size() : end_of_lines(bytes_);
  }
  text_ = decode_text(std::string_view(bytes_).substr(0, end));
  bytes_.erase(0, end);
  at_ = 0;
  return status_.has_value();
}

std::optional<std::string_view> LineReader::next() {
  while (at_ >= text_.size()) {
    if (!read_more()) return std::nullopt;
  }
  const size_t start = std::exchange(at_, std::min(text_.find('\n', at_), text_.size()) + 1);
  return std::string_view(text_).substr(start, at_ - 1 - start);
}

}  // namespace lockstep
