#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/limits.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

std::unexpected<Error> system_error(const std::string& path, std::string_view action, int code) {
  return fail(cat(path, ": cannot ", action, ": ", std::strerror(code)));
}

// Writes and closes. Returns errno, or 0.
int write_and_close(int file, std::string_view bytes) {
  int code = 0;
  while (!bytes.empty() && code == 0) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      code = errno;
    }
  }
  return close(file) != 0 && code == 0 ? errno : code;
}

std::string follow_links(const std::string& path) {
  char* real = realpath(path.c_str(), nullptr);
  std::string result = real != nullptr ? real : path;
  std::free(real);
  return result;
}

// Returns errno, or 0.
int replace_file(const std::string& path, std::string_view bytes, const struct stat* old) {
  const std::string temporary = cat(path.substr(0, path.rfind('/') + 1), ".lockstep-", gettid(), ".tmp");
  const int file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (file < 0) return errno;
  if (old != nullptr) fchmod(file, old->st_mode & 0777);
  int code = write_and_close(file, bytes);
  if (code == 0 && rename(temporary.c_str(), path.c_str()) != 0) code = errno;
  if (code != 0) unlink(temporary.c_str());
  return code;
}

}  // namespace

Result<std::string> read_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return system_error(path, "read", errno);
  struct stat status{};
  const size_t expected = fstat(file, &status) == 0 ? status.st_size : 0;  // 0 for a pipe.
  std::string bytes;
  if (expected <= kMaxFileBytes) bytes.reserve(expected);
  const auto is_too_large = [&] { return std::max(expected, bytes.size()) > kMaxFileBytes; };
  std::array<char, 16384> chunk;
  int code = 0;
  for (ssize_t count = 1; count != 0 && code == 0 && !is_too_large();) {
    count = read(file, chunk.data(), chunk.size());
    if (count < 0 && errno != EINTR) code = errno;
    if (count > 0) bytes.append(chunk.data(), count);
  }
  close(file);
  if (is_too_large()) return fail(cat(path, ": is larger than the limit of ", kMaxFileBytes >> 20, " MiB"));
  if (code != 0) return system_error(path, "read", code);
  return bytes;
}

Result<std::string> read_text_file(const std::string& path) { return read_file(path).transform(decode_text); }

Result<> write_file_atomically(const std::string& path, std::string_view bytes) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  int code = 0;
  // /dev/stdout may be a log that is being appended to.
  if (exists && (!S_ISREG(old.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
                 path.starts_with("/proc/self/fd/"))) {
    const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    code = file < 0 ? errno : write_and_close(file, bytes);
  } else if (exists && access(path.c_str(), W_OK) != 0) {
    code = errno;
  } else {
    code = replace_file(follow_links(path), bytes, exists ? &old : nullptr);
  }
  if (code != 0) return system_error(path, "write", code);
  return {};
}

}  // namespace lockstep
