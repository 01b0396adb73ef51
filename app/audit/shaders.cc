#include "app/audit/shaders.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <ranges>
#include <set>

#include "fuzz/compiler/known_findings.h"
#include "ir/io/forms.h"
#include "ir/io/io.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// A plain .glsl or .hlsl file does not say its stage, and is most often only included by others.
bool stands_alone(std::string_view name) {
  return is_source(form_of(name)) ? stage_of(name).has_value() : is_shader_path(name);
}

Result<std::vector<std::string>> list(const std::string& directory) {
  DIR* stream = opendir(directory.c_str());
  if (stream == nullptr) return fail(cat(directory, ": ", std::strerror(errno)));
  std::vector<std::string> names;
  while (const dirent* entry = readdir(stream)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(stream);
  std::ranges::sort(names);
  return names;
}

struct Search {
  std::vector<ShaderFile> found;
  std::set<std::pair<dev_t, ino_t>> entered;

  Result<> enter(const std::string& directory, const std::string& prefix, const struct stat& status) {
    if (!entered.emplace(status.st_dev, status.st_ino).second) return {};
    const Result<std::vector<std::string>> names = list(directory);
    if (!names) return std::unexpected(names.error());
    for (const std::string& name : *names) {
      const std::string path = cat(directory, directory.ends_with('/') ? "" : "/", name);
      struct stat inner{};
      const bool exists = stat(path.c_str(), &inner) == 0;
      if (exists && S_ISDIR(inner.st_mode)) {
        if (Result<> done = enter(path, cat(prefix, name, '/'), inner); !done) return done;
      } else if (stands_alone(name) && (!exists || S_ISREG(inner.st_mode))) {
        found.push_back({path, prefix + name});
      }
    }
    return {};
  }
};

}  // namespace

Result<std::vector<ShaderFile>> find_shaders(std::span<const std::string> paths,
                                             std::span<const std::string> patterns) {
  Search search;
  for (const std::string& path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return fail(cat(path, ": ", std::strerror(errno)));
    if (!S_ISDIR(status.st_mode)) {
      search.found.push_back({path, path, true});
      continue;
    }
    // Names from several directories have to stay apart.
    const std::string prefix = paths.size() == 1 ? "" : cat(path, path.ends_with('/') ? "" : "/");
    if (Result<> done = search.enter(path, prefix, status); !done) return std::unexpected(done.error());
  }
  std::erase_if(search.found, [&](const ShaderFile& file) {
    const auto matches = [&](const std::string& pattern) { return matches_pattern(pattern, file.name); };
    return !patterns.empty() && std::ranges::none_of(patterns, matches);
  });
  if (!search.found.empty()) return search.found;
  return fail(cat(join(paths, ", "),
                  patterns.empty()
                      ? ": no shaders there (.spv, .spvasm, .ssa, or source named for its stage, such as .frag)"
                      : ": no shader there fits --match"));
}

Result<std::vector<ShaderFile>> find_pairs(const std::string& before, const std::string& after,
                                           std::span<const std::string> patterns) {
  std::map<std::string, ShaderFile> by_name;
  for (const std::string* directory : {&before, &after}) {
    const Result<std::vector<ShaderFile>> files = find_shaders({directory, 1}, patterns);
    if (!files) return files;
    for (const ShaderFile& file : *files) {
      if (const auto [known, is_first] = by_name.try_emplace(file.name, file); !is_first)
        known->second.partner = file.path;
    }
  }
  std::vector<ShaderFile> all(std::from_range, std::views::values(by_name));
  if (std::ranges::any_of(all, [](const ShaderFile& file) { return !file.partner.empty(); })) return all;
  return fail(cat(before, " and ", after, " have no shader at the same path, such as ", all[0].name));
}

}  // namespace lockstep::audit
