// Reading and writing whole files, with errors that name the file.
#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep {

// The bytes of a file. Pipes and devices are read too. Fails past kMaxFileBytes.
Result<std::string> read_file(const std::string& path);
// The same, as decode_text() gives it.
Result<std::string> read_text_file(const std::string& path);
// Leaves either the whole new file or the old one. A link is followed. A pipe, a device, and a file that is open as our
// stdout, stderr or /dev/fd/N are written to instead.
Result<> write_file_atomically(const std::string& path, std::string_view bytes);
// Fails as that would, as far as can be told without writing.
Result<> require_writable(const std::string& path);
// Whether writing `output` would take the place of `other`. Neither need exist yet.
bool would_replace(const std::string& output, const std::string& other);
// Absolute and without links, as far as it exists.
std::string real_path(const std::string& path);
// Whether `path` is `folder` or lies below it, once links are followed.
bool is_below(const std::string& path, const std::string& folder);
bool is_regular_file(const std::string& path);
bool is_directory(const std::string& path);

}  // namespace lockstep
