// Which cells an access to an input or an output reaches, through a deref or after nir_lower_io, and how a fragment
// shader interpolates them.

#include <algorithm>
#include <array>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// Any pipeline's patches have at most this many vertices.
constexpr uint32_t kMostPatchVertices = 32;

struct Slot {
  std::string_view name;  // After "VARYING_SLOT_" or "FRAG_RESULT_".
  std::string_view builtin;
  uint32_t number = ~0U;  // In gl_varying_slot, where 24.3 prints only that.
  uint32_t location = 0;
};

constexpr Slot kSlots[] = {{"POS", "Position", 0},
                           {"PSIZ", "PointSize", 12},
                           {"CLIP_DIST0", "ClipDistance", 17},
                           {"CLIP_DIST1", "ClipDistance", 18, 1},
                           {"CULL_DIST0", "CullDistance", 19},
                           {"CULL_DIST1", "CullDistance", 20, 1},
                           {"PRIMITIVE_ID", "PrimitiveId", 21},
                           {"LAYER", "Layer", 22},
                           {"VIEWPORT", "ViewportIndex", 23},
                           {"PRIMITIVE_SHADING_RATE", "PrimitiveShadingRateKHR", 24},
                           {"TESS_LEVEL_OUTER", "TessLevelOuter", 26},
                           {"TESS_LEVEL_INNER", "TessLevelInner", 27},
                           {"FACE", "FrontFacing"},
                           {"PNTC", "PointCoord"},
                           {"VIEW_INDEX", "ViewIndex"},
                           {"PRIMITIVE_INDICES", "PrimitiveIndicesEXT"},
                           {"CULL_PRIMITIVE", "CullPrimitiveEXT"},
                           {"DEPTH", "FragDepth"},
                           {"STENCIL", "FragStencilRefEXT"},
                           {"SAMPLE_MASK", "SampleMask"}};

std::string name_of_slot(uint64_t number) {
  constexpr uint64_t kFirstGeneric = 32;
  if (number >= kFirstGeneric) return cat(number >= 2 * kFirstGeneric ? "PATCH" : "VAR", number % kFirstGeneric);
  const Slot* slot = std::ranges::find(kSlots, number, &Slot::number);
  return slot != std::end(kSlots) ? std::string(slot->name) : cat("SLOT_", number);
}

CellAccess access_at(const Context& c, std::string_view location, bool is_output) {
  std::string name =
      leading_number(location) ? name_of_slot(leading_number(location).value_or(0)) : std::string(location);
  for (const std::string_view prefix : {"VARYING_SLOT_", "FRAG_RESULT_", "VERT_ATTRIB_"})
    name = replace_all(name, prefix, "");
  CellAccess access{{is_output, name}};
  if (const Slot* slot = std::ranges::find(kSlots, name, &Slot::name);
      slot != std::end(kSlots) && !location.starts_with("VERT")) {
    access.space.builtin = name == "POS" && c.shader.stage == Stage::kFragment ? "FragCoord" : slot->builtin;
    access.address = slot->location * kLocationBytes;
  }
  for (const std::string_view row : {"VAR", "GENERIC", "DATA", "PATCH", "TEX"}) {
    const std::optional<uint64_t> number =
        name.starts_with(row) ? leading_number(name.substr(row.size())) : std::nullopt;
    if (!number) continue;
    access.space = {is_output, name.ends_with("_16BIT") ? "VAR_16BIT" : (row == "TEX" ? "TEX" : ""), row == "PATCH"};
    access.address = static_cast<uint32_t>(*number) * kLocationBytes;
  }
  return access;
}

void add_step(CellAccess& access, Operand index, uint32_t stride, uint32_t count) {
  if (!index.def->is_const()) return access.steps.push_back({index, stride, count});
  if (index.constant_bits()[0] >= count) return access.steps.push_back({index, stride, 0});
  access.address += static_cast<uint32_t>(index.constant_bits()[0]) * stride;
}

// "smooth.pixel", "noperspective.centroid" or "flat".
std::string interpolation(std::string_view mode, std::string_view where) {
  if (mode.ends_with("FLAT") || mode.ends_with("EXPLICIT")) return "flat";
  return cat(mode.ends_with("NOPERSPECTIVE") ? "noperspective." : "smooth.", where);
}

bool is_interpolated(const Context& c, const CellAccess& access) {
  return c.shader.stage == Stage::kFragment && !access.space.is_output && access.space.builtin.empty();
}

uint32_t count_vertices(const Context& c, const CellAccess& access) {
  if (c.shader.stage == Stage::kFragment) return 3;
  if (c.shader.stage == Stage::kGeometry) return std::max<uint32_t>(c.print.number("vertices_in"), 1);
  if (c.shader.stage != Stage::kMesh) return kMostPatchVertices;
  return std::max<uint32_t>(c.print.number(access.cell.is_per_primitive ? "max_primitives_out" : "max_vertices_out"),
                            1);
}

uint32_t bytes_of(const GlslType& type, bool is_compact) {
  uint32_t bytes = is_compact ? 4 : (type.scalar.bits == 64 && type.components > 2 ? 2 : 1) * kLocationBytes;
  for (const uint32_t length : type.lengths) bytes *= length;
  return bytes;
}

CellAccess access_through(Context& c, const Pointer& scalar) {
  const Root& root = *scalar.root;
  const Declaration& declaration = *root.declaration;
  const auto is = [&](std::string_view qualifier) { return declaration.qualifiers.contains(qualifier); };
  if (is("per_view") || is("fb_fetch_output")) c.refuse("an output for each view, or one that reads the framebuffer");
  const Stage stage = c.shader.stage;
  CellAccess access = access_at(c, declaration.location, root.mode == "shader_out");
  access.address += declaration.component * 4;
  access.cell = {root.type.scalar, root.name};
  access.cell.is_unsigned = root.type.is_unsigned;
  access.cell.is_per_primitive = is("per_primitive") && stage == Stage::kMesh;
  if (is_interpolated(c, access)) {
    const bool is_flat = !root.type.scalar.is_float() || root.type.scalar.bits == 64 || is("per_primitive");
    access.cell.interpolation = is_flat
                                    ? "flat"
                                    : interpolation(declaration.interpolation,
                                                    is("sample") ? "sample" : (is("centroid") ? "centroid" : "pixel"));
  }
  const bool has_vertices = access.space.is_output ? stage == Stage::kTessControl || stage == Stage::kMesh
                                                   : stage == Stage::kTessControl || stage == Stage::kTessEvaluation ||
                                                         stage == Stage::kGeometry || is("per_vertex") ||
                                                         declaration.interpolation == "EXPLICIT";
  for (size_t i = 0; i < scalar.path.size(); ++i) {
    const GlslType& whole = scalar.whole(i);
    const Operand index = scalar.path[i].index;
    if (index.def == nullptr) c.reject("only a copy may have a wildcard");
    if (i == 0 && has_vertices && !is("patch") && whole.lengths.size() > (whole.is_matrix ? 1 : 0)) {
      access.vertex = index;
      access.cell.vertices = count_vertices(c, access);
    } else {
      add_step(access, index,
               whole.is_vector() ? std::max(4, whole.scalar.bits / 8) : bytes_of(scalar.path[i].type, is("compact")),
               whole.length());
    }
  }
  return access;
}

// A component of a lowered load or store, whose offset is the last source.
CellAccess lowered_access(Context& c, bool is_output, Type type, int component) {
  const std::string& name = c.at->name;
  CellAccess access = access_at(c, c.text("location"), is_output);
  access.space.is_second = c.has("dualsrc");
  if (c.has("dualsrc")) c.uses.forms.emplace("a second source for blending");
  if (c.has("high_16bits")) access.space.builtin += "_high";
  access.cell = {type};
  access.cell.is_unsigned = c.text(c.has("src_type") ? "src_type" : "dest_type").starts_with('u');
  access.cell.is_per_primitive = name.ends_with("per_primitive_output");
  if (is_interpolated(c, access)) access.cell.interpolation = "flat";
  if (name.contains("per_vertex") || access.cell.is_per_primitive || name == "load_input_vertex") {
    access.vertex = c.index(c.at->sources.size() - 2);
    access.cell.vertices = count_vertices(c, access);
  }
  access.address += (c.number("component") * 4) + (component * std::max(4, type.bits / 8));
  access.is_as_declared = name == "load_input" && !c.reading.interpolates_by_intrinsic;
  if (access.is_as_declared && is_interpolated(c, access) && type.is_float())
    access.cell.interpolation = "smooth.pixel";
  const Operand offset = c.index(c.at->sources.size() - 1);
  add_step(access, offset, kLocationBytes, offset.def->is_const() ? ~0U : c.number("slots"));
  return access;
}

// At a place that is given at run time, an input is an unknown function of that place, and of its own in this lane.
Operand interpolate(Context& c, CellAccess access, const std::string& how, Value place) {
  if (is_interpolated(c, access)) access.cell.interpolation = how;
  const Operand own = load_cell(c, access);
  if (place.empty()) return own;
  place.push_back(own);
  return c.unknown("interpolate_" + how, access.cell.type, place);
}

// What a barycentric value was asked for with. Its sources are the arguments of the function that stands for it.
void define_barycentric(Context& c, std::string_view where) {
  const std::string how = interpolation(c.text("interp_mode"), where);
  c.define_each([&](int i) {
    Operand weight = load_input(c, "barycentric." + how, c.result_type(Kind::kFloat), i);
    if (!c.at->sources.empty()) {
      Value arguments = c.value(0);
      arguments.push_back(weight);
      weight = c.unknown(cat("barycentric_", how, i), weight.type(), arguments);
    }
    c.barycentrics[weight.def] = cat(i, how);
    return weight;
  });
}

Operand load_interpolated(Context& c, const CellAccess& access) {
  const Value weights = c.value(0);
  const auto asked = [&](size_t i) {
    return i < weights.size() && c.barycentrics.contains(weights[i].def) ? c.barycentrics.at(weights[i].def) : "";
  };
  if (!asked(0).starts_with('0') || asked(1) != '1' + asked(0).substr(1)) {
    c.uses.forms.emplace("the driver's own barycentric coordinates");
    return interpolate(c, access, "weighted", weights);
  }
  const std::span<const Operand> place =
      weights[0].def->op == Op::kCall ? weights[0].def->srcs() : std::span<const Operand>();
  return interpolate(c, access, asked(0).substr(1), {place.begin(), place.end() - (place.empty() ? 0 : 1)});
}

void interpolate_deref(Context& c, std::string_view where) {
  const Pointer& vector = c.pointer(0);
  if (!has_location(*vector.root) || !vector.type().is_vector()) c.refuse(cat(c.at->name, " of this variable"));
  c.define_each([&](int i) {
    CellAccess access = access_through(c, vector.type().components > 1 ? vector.element(c.b.i32(i)) : vector);
    if (where == "at_vertex") {
      access.vertex = c.index(1);
      access.cell.vertices = count_vertices(c, access);
    }
    if (access.cell.interpolation == "flat" || where == "at_vertex") return load_cell(c, access);
    const std::string how =
        interpolation(vector.root->declaration->interpolation, where == "at_centroid" ? "centroid" : where);
    return interpolate(c, access, how, where == "at_centroid" ? Value() : c.value(1));
  });
}

}  // namespace

bool has_location(const Root& root) {
  return (root.mode == "shader_in" || root.mode == "shader_out") && root.declaration != nullptr &&
         root.type.base == GlslType::Base::kNumber;
}

Operand load_varying(Context& c, const Pointer& scalar, Type type) {
  const Operand value = load_cell(c, access_through(c, scalar));
  return value.type().bits == type.bits ? value : c.as(value, type);
}

void store_varying(Context& c, const Pointer& scalar, Operand value) {
  store_cell(c, access_through(c, scalar), value);
}

bool translate_varying(Context& c) {
  constexpr auto kLoads = std::to_array<std::string_view>(
      {"load_input", "load_per_vertex_input", "load_per_primitive_input", "load_input_vertex",
       "load_interpolated_input", "load_output", "load_per_vertex_output", "load_per_primitive_output"});
  constexpr auto kWeights = std::to_array<std::string_view>({"pixel", "centroid", "sample", "at_sample", "at_offset"});
  const std::string& name = c.at->name;
  if (std::ranges::contains(kLoads, name)) {
    c.define_each([&](int i) {
      const CellAccess access = lowered_access(c, name.ends_with("output"), c.result_type(c.kind()), i);
      return name == "load_interpolated_input" ? load_interpolated(c, access) : load_cell(c, access);
    });
  } else if (name == "store_output" || name == "store_per_vertex_output" || name == "store_per_primitive_output") {
    const Value value = c.value(0);
    for (size_t i = 0; i < value.size(); ++i) {
      const Type type = Context::type_of(value[i].type().bits, c.kind());
      if (c.is_written(i)) store_cell(c, lowered_access(c, true, type, static_cast<int>(i)), value[i]);
    }
  } else if (const std::string where = replace_all(name, "load_barycentric_", "");
             where != name && std::ranges::contains(kWeights, where)) {
    define_barycentric(c, where);
  } else if (name.starts_with("interp_deref_at_")) {
    interpolate_deref(c, replace_all(name, "interp_deref_", ""));
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::nir
