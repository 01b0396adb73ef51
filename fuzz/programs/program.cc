#include "fuzz/programs/program.h"

#include <algorithm>
#include <array>

#include "ir/source/compile.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kAssembly = "spvasm";
// In the order of Stage.
constexpr auto kExtensions =
    std::to_array<std::string_view>({"comp", "vert", "frag", "tesc", "tese", "geom", "task", "mesh", "rgen", "rint",
                                     "rahit", "rchit", "rmiss", "rcall"});

}  // namespace

std::string_view Program::extension() const { return stage ? kExtensions[static_cast<size_t>(*stage)] : kAssembly; }

Result<Program> Program::with_extension(std::string_view extension, std::string text) {
  if (extension == kAssembly) return Program{std::nullopt, std::move(text)};
  const auto* found = std::ranges::find(kExtensions, extension);
  if (found == kExtensions.end())
    return fail(cat("'", extension, "' is neither ", kAssembly, " nor a stage's extension",
                    suggestion(extension, kExtensions)));
  return Program{static_cast<Stage>(found - kExtensions.begin()), std::move(text)};
}

Result<spirv::Words> module_of(const Program& program) {
  const std::string name = cat("shader.", program.extension());
  if (!program.stage) return spirv::assemble(program.text, name);
  return source::compile_plainly({name, program.text, *program.stage}, *program.stage >= Stage::kTask ? 4 : 3);
}

std::string_view vulkan_environment(std::span<const uint32_t> module) {
  const uint32_t minor = (module[1] >> 8) & 0xff;
  return minor <= 3 ? "vulkan1.1" : minor == 4 ? "vulkan1.1spv1.4" : minor == 5 ? "vulkan1.2" : "vulkan1.3";
}

}  // namespace lockstep::fuzz
