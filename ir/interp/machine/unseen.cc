// Outputs that the pipeline never looks at.
#include <algorithm>
#include <set>

#include "ir/attributes.h"
#include "ir/interp/machine/machine.h"
#include "ir/pipeline.h"

namespace lockstep::interp {
namespace {

constexpr std::array<std::string_view, 3> kIndices = {"PrimitivePointIndicesEXT", "PrimitiveLineIndicesEXT",
                                                      "PrimitiveTriangleIndicesEXT"};

// The vertices of the mesh's primitives; nothing unless this run gave every one of them.
std::optional<std::set<uint64_t>> used_vertices(const Interface& interface, const std::vector<Written>& writes,
                                                uint64_t primitives) {
  std::set<uint64_t> used;
  uint64_t corners = 0;
  uint64_t given = 0;
  for (const Written& written : writes) {
    const auto* kind = std::ranges::find(kIndices, interface.space(written.place.space).variables.front()->builtin);
    if (kind == kIndices.end() || written.value.undefined) continue;
    corners = kind - kIndices.begin() + 1;
    ++given;
    used.insert(written.value.bits);
  }
  return given != 0 && given == corners * primitives ? std::optional(std::move(used)) : std::nullopt;
}

}  // namespace

void Machine::collect_seen_writes(std::vector<Written>& out) {
  collect_writes(out);
  const Shader& shader = shared_.shader;
  const Interface& interface = shared_.world.interface();
  // The depth and stencil tests have been done by then.
  if (shader.stage == Stage::kFragment && has_attribute(shader.attributes, "EarlyFragmentTests")) {
    std::erase_if(out, [&](const Written& written) {
      const std::string& name = interface.space(written.place.space).name;
      return name == "out.FragDepth" || name == "out.FragStencilRefEXT";
    });
  }
  const auto used = shared_.mesh_counts ? used_vertices(interface, out, (*shared_.mesh_counts)[1]) : std::nullopt;
  if (!used) return;
  std::erase_if(out, [&](const Written& written) {
    const Space& space = interface.space(written.place.space);
    if (space.storage != Storage::kGroupOutput || used->contains(written.place.offset / kVertexStride)) return false;
    const auto owner = [&](const Variable* output) {
      return output->base_address() <= written.place.offset % kVertexStride ? output->base_address() + 1 : 0;
    };
    const Variable& output = *std::ranges::max(space.variables, {}, owner);
    return output.is_per_vertex() && !is_per_primitive(output);
  });
}

}  // namespace lockstep::interp
