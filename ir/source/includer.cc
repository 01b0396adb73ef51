#include "ir/source/includer.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "ir/source/tokens.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

// glslang ignores this pragma. One under an #if is left to that, since only the preprocessor knows if it holds.
bool has_pragma_once(std::string_view text) {
  int depth = 0;
  for (const std::string_view token : tokenize(text)) {
    const std::vector<std::string_view> words = directive_words(token);
    if (is_among(token_at(words, 0), "if ifdef ifndef")) ++depth;
    if (token_at(words, 0) == "endif") --depth;
    if (depth == 0 && token_at(words, 0) == "pragma" && token_at(words, 1) == "once") return true;
  }
  return false;
}

}  // namespace

std::optional<IncludePath::File> IncludePath::find_nearby(const std::string& header, const std::string& includer,
                                                          size_t depth) {
  includers_.resize(std::max<size_t>(depth, 1));
  includers_.back() = includer.substr(0, includer.rfind('/') + 1);
  for (const std::string& directory : std::views::reverse(includers_)) {
    if (std::optional<File> file = open(directory, header, depth)) return file;
  }
  return std::nullopt;
}

std::optional<IncludePath::File> IncludePath::find_in_directories(const std::string& header, size_t depth) {
  for (const std::string& directory : directories_) {
    if (std::optional<File> file = open(cat(directory, directory.ends_with('/') ? "" : "/"), header, depth))
      return file;
  }
  return std::nullopt;
}

std::optional<IncludePath::File> IncludePath::open(const std::string& directory, const std::string& header,
                                                   size_t depth) {
  constexpr size_t kMaxDepth = 64;
  const std::string path = header.starts_with('/') ? header : directory + header;
  Result<std::string> text = read_text_file(path);
  if (!text || depth > kMaxDepth) return std::nullopt;
  std::error_code ignored;
  if (has_pragma_once(*text) && !read_once_.insert(std::filesystem::weakly_canonical(path, ignored)).second)
    return File{path, "\n"};
  return File{path, std::move(*text)};
}

}  // namespace lockstep::source
