// Inputs and outputs, cell by cell, however they are split, packed or shrunk.
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/spirv/grammar.h"
#include "smt/interface/parts.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using spirv::Treatment;

struct Varying {
  const Variable* variable;
  Cell cell;
  const Instr* user = nullptr;  // One that may reach it.
};
using Varyings = std::map<std::pair<std::string, uint64_t>, Varying>;

Varyings varyings_of(const Side& side) {
  const auto is_varying = [](const Variable* variable) {
    return variable != nullptr && variable->is_varying() && !variable->is_stage_data();
  };
  Varyings all;
  for (const auto& variable : side.shader.variables()) {
    if (!is_varying(variable.get())) continue;
    for (const Cell& cell : cells_of(*variable, kMaxInterfaceCells)) {
      const auto [entry, added] = all.try_emplace({variable->space(), cell.address}, variable.get(), cell);
      // A cell that several variables share has what any of them says.
      if (!added) entry->second.cell.attributes.append_range(cell.attributes);
    }
  }
  for (const Instr* instr : side.instructions) {
    if (!is_varying(instr->variable) || (instr->variable->storage != Storage::kInput && instr->op == Op::kLoad))
      continue;
    // All vertices have the cells of the first.
    Access access = resolve_access(*instr).value();
    if (instr->variable->is_per_vertex()) access.offset %= kVertexStride;
    uint64_t last = access.offset + ((access.type.components - 1) * access.component_stride);
    for (const Access::Step& step : access.steps)
      last += step.stride != kVertexStride ? step.stride * (step.length - 1) : 0;
    const std::string space = instr->variable->space();
    for (auto at = all.lower_bound({space, access.offset}); at != all.upper_bound({space, last}); ++at)
      at->second.user = instr;
  }
  return all;
}

std::string describe(const Varying& varying) {
  const Variable& variable = *varying.variable;
  const std::string kind = variable.storage == Storage::kInput ? "input '" : "output '";
  if (!variable.builtin.empty()) return cat(kind, varying.cell.path, '\'');
  return cat(kind, varying.cell.path, "' (location ", varying.cell.address / kLocationBytes, ", component ",
             varying.cell.address % kLocationBytes / 4, ')');
}

// Interpolation is decided by the fragment shader's inputs alone, and invariance by outputs.
bool has_effect(std::string_view decoration, const Varying& varying, Stage stage) {
  const bool is_input = varying.variable->storage == Storage::kInput;
  if (decoration == "Invariant") return !is_input;
  if (decoration == "PerPrimitiveEXT" || decoration == "PerVertexKHR" || decoration == "Stream") return true;
  const bool interpolates = decoration == "NoPerspective" || decoration == "Centroid" || decoration == "Sample";
  const bool is_flat = has_attribute(varying.cell.attributes, "Flat") || !varying.cell.type.is_float();
  return is_input && stage == Stage::kFragment && varying.variable->builtin.empty() &&
         (decoration == "Flat" || (interpolates && !is_flat));
}

void compare_cell(const Varying& before, const Varying& after, const Side& side, bool interpolates,
                  InterfaceChanges& changes) {
  const auto note = [&](const Attribute& attribute, bool is_lost) {
    const Treatment treatment = treatment_of(spirv::WordKind::kDecoration, attribute.name);
    if (attribute.name.starts_with("spirv.") || (treatment == Treatment::kGuarantee && !is_lost)) return;
    // An input that is interpolated anew by hand may have had that moved into its decoration, or out of it.
    const bool by_hand = (attribute.name == "Centroid" || attribute.name == "Sample") && interpolates;
    changes.add(has_effect(attribute.name, before, side.shader.stage) && !by_hand,
                cat(describe(before), is_lost ? " loses " : " gains ", attribute.name,
                    attribute.value.empty() ? "" : "=", attribute.value, at_line(*after.user)));
  };
  for (const Attribute& attribute : before.cell.attributes) {
    if (!std::ranges::contains(after.cell.attributes, attribute)) note(attribute, true);
  }
  for (const Attribute& attribute : after.cell.attributes) {
    if (!std::ranges::contains(before.cell.attributes, attribute)) note(attribute, false);
  }
  // It must agree with the attribute's format, the attachment's, or the other stage's type.
  if (before.cell.is_unsigned != after.cell.is_unsigned && before.variable->builtin.empty() &&
      side.shader.vulkan_rules) {
    changes.add(true, cat(describe(before), " is ", before.cell.is_unsigned ? "unsigned" : "signed", " before, and ",
                          after.cell.is_unsigned ? "unsigned" : "signed", " after", at_line(*after.user)));
  }
}

// Whether a store may do to the pipeline something other than what leaving the built-in alone does.
bool surely_matters(const Varying& output) {
  const std::string& name = output.variable->builtin;
  if (name == "Position" || name == "PointSize" || name == "FragDepth" || name == "FragStencilRefEXT") return false;
  // Their values are undefined unless they are written.
  if (name.starts_with("TessLevel") || name.ends_with("IndicesEXT") || name == "PrimitiveId") return false;
  if (output.user == nullptr) return true;
  const Operand& value = output.user->srcs().back();
  if (!value.def->is_const()) return true;
  const uint64_t bits = value.constant_bits()[0];
  return name.ends_with("Distance") ? !(to_double(bits, 32) >= 0) : bits != (name == "SampleMask" ? low_bits(32) : 0);
}

// A built-in that is never written leaves its job to the pipeline, and each element of a distance is a plane.
void compare_builtin_writes(const Varyings& before, const Varyings& after, InterfaceChanges& changes) {
  const auto written_spaces = [](const Varyings& all) {
    std::set<std::string> spaces;
    for (const auto& [place, varying] : all) {
      if (varying.user != nullptr && place.first.starts_with("out.") && !varying.variable->builtin.empty())
        spaces.insert(place.first);
    }
    return spaces;
  };
  const std::set<std::string> old_spaces = written_spaces(before);
  const std::set<std::string> new_spaces = written_spaces(after);
  for (const auto& [place, output] : after) {
    if (!new_spaces.contains(place.first)) continue;
    if (!old_spaces.contains(place.first) && output.user != nullptr) {
      changes.add(surely_matters(output), cat("only AFTER writes ", output.variable->builtin, at_line(*output.user)));
    } else if (!before.contains(place) && output.variable->builtin.ends_with("Distance")) {
      changes.add(surely_matters(output), cat("only AFTER has the plane ", output.cell.path));
    }
  }
}

// "Sample Shading" goes by static use, and an entry point statically uses all that its interface lists.
const Varying* sample_shading(const Varyings& all) {
  for (const auto& [place, varying] : all) {
    if (varying.variable->storage != Storage::kInput) continue;
    if (place.first == "in.SampleId" || place.first == "in.SamplePosition" ||
        has_attribute(varying.cell.attributes, "Sample"))
      return &varying;
  }
  return nullptr;
}

}  // namespace

void compare_varyings(const Side& before, const Side& after, InterfaceChanges& changes) {
  const Varyings old_cells = varyings_of(before);
  const Varyings new_cells = varyings_of(after);
  const auto is_interpolation = [](const Instr* instr) {
    return instr->op == Op::kCall && instr->callee->name.starts_with("interpolate_at");
  };
  const bool interpolates = before.has(is_interpolation) || after.has(is_interpolation);
  for (const auto& [place, varying] : new_cells) {
    const auto old = old_cells.find(place);
    if (old != old_cells.end() && varying.user != nullptr)
      compare_cell(old->second, varying, before, interpolates, changes);
    // VUID-VkGraphicsPipelineCreateInfo-Input-07904: each location needs an attribute, which then gives all its
    // components.
    const auto same_location = old_cells.lower_bound({"in", place.second / kLocationBytes * kLocationBytes});
    const bool had_location = same_location != old_cells.end() && same_location->first.first == "in" &&
                              same_location->first.second / kLocationBytes == place.second / kLocationBytes;
    if (place.first == "in" && !had_location && after.shader.stage == Stage::kVertex && after.shader.vulkan_rules)
      changes.add(true, "only AFTER has the " + describe(varying));
  }
  // VUID-RuntimeSpirv-OpEntryPoint-08743: the next stage may declare whatever this one does, written or not.
  for (const auto& [place, varying] : old_cells) {
    const bool is_bound = varying.user != nullptr || before.shader.stage == Stage::kVertex;
    if (varying.variable->storage != Storage::kInput && varying.variable->builtin.empty() && is_bound &&
        !new_cells.contains(place) && before.shader.vulkan_rules && after.shader.vulkan_rules)
      changes.add(false, "only BEFORE declares the " + describe(varying));
  }
  compare_builtin_writes(old_cells, new_cells, changes);
  const Varying* was = sample_shading(old_cells);
  const Varying* is = sample_shading(new_cells);
  if (before.shader.stage == Stage::kFragment && (was == nullptr) != (is == nullptr)) {
    changes.add(true, cat("only ", was != nullptr ? "BEFORE" : "AFTER", " is shaded per sample, because of its ",
                          describe(was != nullptr ? *was : *is)));
  }
}

}  // namespace lockstep::smt
