#include "ir/io/loose_uniforms.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep {
namespace {

// For GLSL, and HLSL's $Global as the importer spells it.
constexpr std::string_view kBlocks[] = {"gl_DefaultUniformBlock.", "_Global."};

}  // namespace

void qualify_loose_uniforms(const Shader& shader, Assumptions& assumptions) {
  for (Assumptions::Range& range : assumptions.ranges) {
    for (const std::string_view block : kBlocks) {
      Assumptions::Range qualified = range;
      qualified.path = cat(block, range.path);
      if (!applies_to(range, shader) && applies_to(qualified, shader)) range = std::move(qualified);
    }
  }
}

std::string_view unqualified(std::string_view path) {
  const auto* const block =
      std::ranges::find_if(kBlocks, [&](std::string_view name) { return path.starts_with(name); });
  return block == std::end(kBlocks) ? path : path.substr(block->size());
}

}  // namespace lockstep
