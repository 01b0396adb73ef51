#include "ir/io/forms.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/strings.h"

namespace lockstep {
namespace {

// In the order of Stage; glslang's own comes first.
constexpr auto kStageExtensions = std::to_array<std::string_view>(
    {"comp cs csh cshader", "vert vs vsh vshader glslv", "frag fs fsh fshader glslf ps psh", "tesc tcs hs",
     "tese tes ds", "geom gs gsh gshader", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall"});

// In lower case, without its dot.
std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return "";
  std::string extension(path.substr(dot + 1));
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return extension;
}

}  // namespace

Form form_of(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "ssa") return Form::kText;
  if (extension == "nir") return Form::kNir;
  if (extension == "spv") return Form::kBinary;
  if (extension == "spvasm") return Form::kAssembly;
  if (extension == "hlsl") return Form::kHlsl;
  return extension == "glsl" || stage_of(path) ? Form::kGlsl : Form::kUnknown;
}

std::optional<Stage> stage_of(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "glsl" || extension == "hlsl") return stage_of(path.substr(0, path.size() - extension.size() - 1));
  return stage_of_extension(extension);
}

std::optional<Stage> stage_of_extension(std::string_view extension) {
  for (size_t i = 0; i < kStageExtensions.size(); ++i) {
    if (std::ranges::contains(split(kStageExtensions[i], ' '), extension)) return static_cast<Stage>(i);
  }
  return std::nullopt;
}

}  // namespace lockstep
