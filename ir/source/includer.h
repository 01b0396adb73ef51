// Where `#include` finds a file.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace lockstep::source {

// Serves one run of the preprocessor.
class IncludePath {
 public:
  struct File {
    std::string path;
    std::string text;
  };

  explicit IncludePath(std::span<const std::string> directories) : directories_(directories) {}

  // For "header": beside the file that includes it, and then beside those that include that one. `depth` is 1 for
  // what the shader itself includes.
  std::optional<File> find_nearby(const std::string& header, const std::string& includer, size_t depth);
  // For <header>, and for a "header" that is not nearby.
  std::optional<File> find_in_directories(const std::string& header, size_t depth);

 private:
  std::optional<File> open(const std::string& directory, const std::string& header, size_t depth);

  std::span<const std::string> directories_;
  std::vector<std::string> includers_;  // Their directories, by depth.
  std::set<std::string> read_once_;
};

}  // namespace lockstep::source
