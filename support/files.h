// Reading and writing whole files, with errors that name the file.
#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep {

// The bytes of a file. Pipes and devices are read too, up to a gigabyte.
Result<std::string> read_file(const std::string& path);
// The same, as decode_text() gives it.
Result<std::string> read_text_file(const std::string& path);
// Leaves either the whole new file or the old one. A link is followed; a pipe or device is written directly.
Result<> write_file_atomically(const std::string& path, std::string_view bytes);

}  // namespace lockstep
