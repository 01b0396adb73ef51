#include "ir/source/source.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "ir/source/tokens.h"
#include "support/strings.h"

namespace lockstep::source {

Result<> Options::define(std::string_view definition) {
  const size_t equals = definition.find('=');
  const std::string_view head = definition.substr(0, equals);
  const std::string_view name = head.substr(0, head.find('('));
  if (!is_word(name) || (name != head && !head.ends_with(')')))
    return fail(cat("'", definition, "' is not NAME or NAME=VALUE"));
  if (definition.find_first_of("\r\n") != std::string_view::npos || definition.ends_with('\\'))
    return fail(cat("the value of ", name, " does not end on its line"));
  if (name.starts_with("GL_")) return fail(cat("'", name, "' starts with GL_, which only the compiler may define"));
  std::erase_if(macros, [&](const Macro& macro) { return macro.name == name; });
  const std::string_view body = equals == std::string_view::npos ? "" : definition.substr(equals + 1);
  macros.push_back({std::string(name), cat(head.substr(name.size()), ' ', body)});
  return {};
}

Result<> Options::add_include_directory(const std::string& directory) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    return fail(cat("'", directory, "' is not a directory"));
  include_directories.push_back(directory);
  return {};
}

Result<> Options::set_target(std::string_view environment) {
  constexpr auto kKnown = std::to_array<std::string_view>({"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3",
                                                           "vulkan1.4", "spirv1.0", "spirv1.1", "spirv1.2", "spirv1.3",
                                                           "spirv1.4", "spirv1.5", "spirv1.6", "opengl"});
  if (!std::ranges::contains(kKnown, environment)) {
    return fail(cat("'", environment, "' is not vulkan1.0 to vulkan1.4, spirv1.0 to spirv1.6, or opengl",
                    suggestion(environment, kKnown)));
  }
  if (environment == "opengl") {
    is_opengl = true;
  } else {
    (environment.starts_with("vulkan") ? vulkan : spirv) = environment.back() - '0';
  }
  if (is_opengl && vulkan) return fail("opengl and a version of Vulkan exclude each other");
  return {};
}

}  // namespace lockstep::source
