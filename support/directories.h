// Listing, making and removing directories.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep {

// The names in a directory, sorted, without hidden ones. None if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);
// With its parents. It may exist already.
Result<> make_directories(const std::string& path);
void remove_tree(const std::string& path);

// A new directory under $TMPDIR, removed with all that is in it unless it is kept.
class TemporaryDirectory {
 public:
  static Result<TemporaryDirectory> create();
  TemporaryDirectory(TemporaryDirectory&& other) noexcept { path_.swap(other.path_); }
  TemporaryDirectory& operator=(TemporaryDirectory&&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const;
  void keep() { is_kept_ = true; }

 private:
  TemporaryDirectory() = default;

  std::string path_;
  bool is_kept_ = false;
};

}  // namespace lockstep
