#include "support/directories.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/strings.h"

namespace lockstep {

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    std::string name = at->path().filename();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Result<> make_directories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail(cat(path, ": cannot create the directory: ", error.message()));
  return {};
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Result<TemporaryDirectory> TemporaryDirectory::create() {
  const char* given = std::getenv("TMPDIR");
  const std::string parent = given != nullptr && given[0] != 0 ? given : "/tmp";
  std::string path = cat(parent, "/lockstep-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) return fail(cat(parent, ": cannot make a directory: ", std::strerror(errno)));
  TemporaryDirectory directory;
  directory.path_ = std::move(path);
  return directory;
}

TemporaryDirectory::~TemporaryDirectory() {
  if (!path_.empty() && !is_kept_) remove_tree(path_);
}

std::string TemporaryDirectory::operator/(std::string_view name) const { return cat(path_, '/', name); }

}  // namespace lockstep
