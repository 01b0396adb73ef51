#include "app/report/sources.h"

#include <filesystem>
#include <optional>

#include "ir/io/forms.h"
#include "ir/io/io.h"
#include "ir/spirv/embedded.h"
#include "support/files.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {
namespace {

namespace fs = std::filesystem;

// A pipe cannot be read again, and would keep us waiting.
std::optional<std::string> read_regular(const std::string& path) {
  const Result<std::string> bytes = is_regular_file(path) ? read_file(path) : fail("");
  return bytes && !spirv::from_bytes(*bytes, path) ? std::optional(decode_text(*bytes)) : std::nullopt;
}

std::optional<std::string> find_text(const std::string& name, const std::string& file,
                                     std::vector<std::string> folders) {
  if (file.empty()) return std::nullopt;
  if (name == file) return read_regular(file);
  if (is_regular_file(file) && (form_of(file) == Form::kBinary || form_of(file) == Form::kAssembly)) {
    const Result<spirv::Words> words = load_spirv(file);
    if (const std::string text = words ? spirv::embedded_source(*words, name) : ""; !text.empty())
      return decode_text(text);
  }
  folders.insert(folders.begin(), (fs::path(".") / file).parent_path());
  for (const std::string& folder : folders) {
    for (const std::string& path : {(fs::path(folder) / name).string(), name}) {
      if (!is_shader_path(real_path(path)) || !is_below(path, folder)) continue;
      if (std::optional<std::string> text = read_regular(path)) return text;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Sources::line_of(bool is_after, uint32_t line) const {
  if (quote) return quote(line);
  const std::string text = find_text(is_after ? after : before, files[is_after ? 1 : 0], folders).value_or("");
  const std::vector<std::string_view> lines = split(text, '\n');
  return line != 0 && line <= lines.size() ? replace_all(std::string(trim(lines[line - 1])), "\t", " ") : "";
}

}  // namespace lockstep::report
