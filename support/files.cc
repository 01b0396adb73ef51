#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>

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

bool is_same(const struct stat& a, const struct stat& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

// The descriptor of ours that the file is open as, or -1. Opening it again would write over what that has written, and
// replacing it would lose a log.
int own_descriptor(const std::string& path, const struct stat& file) {
  int named = -1;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(folder)) std::from_chars(path.data() + folder.size(), path.data() + path.size(), named);
  }
  for (const int descriptor : {named, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(descriptor, &open) == 0 && is_same(open, file)) return descriptor;
  }
  return -1;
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
  const int own = exists ? own_descriptor(path, old) : -1;
  int code = 0;
  if (own >= 0 || (exists && !S_ISREG(old.st_mode))) {
    std::fflush(stdout);
    const int file = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    code = file < 0 ? errno : write_and_close(file, bytes);
  } else if (exists && access(path.c_str(), W_OK) != 0) {
    code = errno;
  } else {
    code = replace_file(real_path(path), bytes, exists ? &old : nullptr);
  }
  if (code != 0) return system_error(path, "write", code);
  return {};
}

Result<> require_writable(const std::string& path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return system_error(path, "write", errno);
  if (exists ? S_ISDIR(old.st_mode) : path.ends_with('/')) return system_error(path, "write", EISDIR);
  if (exists && own_descriptor(path, old) >= 0) return {};
  if (exists && access(path.c_str(), W_OK) != 0) return system_error(path, "write", errno);
  if (exists && !S_ISREG(old.st_mode)) return {};
  const std::string real = real_path(path);
  if (access(real.substr(0, real.rfind('/') + 1).c_str(), W_OK | X_OK) != 0) return system_error(path, "write", errno);
  return {};
}

bool would_replace(const std::string& output, const std::string& other) {
  struct stat first{};
  struct stat second{};
  if (stat(output.c_str(), &first) != 0) return real_path(output) == real_path(other);
  return S_ISREG(first.st_mode) && own_descriptor(output, first) < 0 && stat(other.c_str(), &second) == 0 &&
         is_same(first, second);
}

std::string real_path(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  std::filesystem::path real = std::filesystem::absolute(path, error);
  // The library does not follow a link to a file that is yet to be made.
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(real, error); ++links)
    real = real.parent_path() / std::filesystem::read_symlink(real, error);
  real = std::filesystem::weakly_canonical(real, error);
  return error ? path : real.string();
}

bool is_below(const std::string& path, const std::string& folder) {
  const std::string top = real_path(folder);
  return cat(real_path(path), '/').starts_with(top.ends_with('/') ? top : top + '/');
}

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_directory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace lockstep
