// System values, as variables and as intrinsics. Each is a built-in of Vulkan's or follows from some, so that a pass
// which lowers one to others can be proved.

#include <algorithm>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

struct SystemValue {
  std::string_view name;     // After "load_", and in capitals after "SYSTEM_VALUE_".
  std::string_view builtin;  // Empty if derived() has it.
  Type type = kI32;
  std::string_view variable = {};  // Where the variable has another name.
};

constexpr SystemValue kValues[] = {
    {"vertex_id", "VertexIndex"},
    {"first_vertex", "BaseVertex"},
    {"vertex_id_zero_base", ""},
    {"base_vertex", ""},
    {"is_indexed_draw", "is_indexed_draw"},
    {"instance_index", "InstanceIndex"},
    {"base_instance", "BaseInstance"},
    {"instance_id", ""},
    {"draw_id", "DrawIndex"},
    {"view_index", "ViewIndex"},
    {"device_index", ""},
    {"invocation_id", "InvocationId"},
    {"primitive_id", "PrimitiveId"},
    {"patch_vertices_in", "PatchVertices", kI32, "vertices_in"},
    {"tess_coord", "TessCoord", kF32},
    {"tess_coord_xy", "TessCoord", kF32},
    {"tess_level_outer", "TessLevelOuter", kF32},
    {"tess_level_inner", "TessLevelInner", kF32},
    {"frag_coord", "FragCoord", kF32},
    {"frag_coord_zw", ""},
    {"pixel_coord", ""},
    {"point_coord", "PointCoord", kF32},
    {"front_face", "FrontFacing", kBool},
    {"sample_id", "SampleId"},
    {"sample_pos", "SamplePosition", kF32},
    {"sample_mask_in", "SampleMask"},
    {"helper_invocation", "HelperInvocation", kBool},
    {"layer_id", "Layer"},
    {"frag_shading_rate", "ShadingRateKHR"},
    {"fully_covered", "FullyCoveredEXT", kBool},
    {"frag_size", "FragSizeEXT"},
    {"frag_invocation_count", "FragInvocationCountEXT"},
    {"local_invocation_id", "LocalInvocationId"},
    {"local_invocation_index", "LocalInvocationIndex"},
    {"global_invocation_id", "GlobalInvocationId"},
    {"workgroup_id", "WorkgroupId"},
    {"num_workgroups", "NumWorkgroups"},
    {"workgroup_size", ""},
    {"base_global_invocation_id", ""},
    {"base_workgroup_id", ""},
    {"subgroup_id", "SubgroupId"},
    {"num_subgroups", "NumSubgroups"},
    {"subgroup_size", ""},
    {"subgroup_invocation", ""},
    {"ray_launch_id", "LaunchIdKHR"},
    {"ray_launch_size", "LaunchSizeKHR"},
    {"ray_world_origin", "WorldRayOriginKHR", kF32},
    {"ray_world_direction", "WorldRayDirectionKHR", kF32},
    {"ray_object_origin", "ObjectRayOriginKHR", kF32},
    {"ray_object_direction", "ObjectRayDirectionKHR", kF32},
    {"ray_t_min", "RayTminKHR", kF32},
    {"ray_t_max", "RayTmaxKHR", kF32},
    {"ray_object_to_world", "ObjectToWorldKHR", kF32},
    {"ray_world_to_object", "WorldToObjectKHR", kF32},
    {"ray_triangle_vertex_positions", "HitTriangleVertexPositionsKHR", kF32},
    {"ray_hit_kind", "HitKindKHR"},
    {"ray_flags", "IncomingRayFlagsKHR"},
    {"ray_geometry_index", "RayGeometryIndexKHR"},
    {"ray_instance_custom_index", "InstanceCustomIndexKHR"},
    {"cull_mask", "CullMaskKHR"},
};

Operand derived(Context& c, std::string_view name, uint32_t component) {
  const auto input = [&](const std::string& builtin) { return load_input(c, builtin, kI32); };
  if (name == "subgroup_size") return c.b.emit({.op = Op::kSubgroupSize, .type = kI32});
  if (name == "subgroup_invocation") return c.b.emit({.op = Op::kLaneId, .type = kI32});
  if (name == "workgroup_size") return c.b.i32(c.shader.workgroup_size[component % 3]);
  if (name == "vertex_id_zero_base") return c.op(Op::kIsub, {input("VertexIndex"), input("BaseVertex")});
  if (name == "base_vertex") return c.b.iand(input("is_indexed_draw"), input("BaseVertex"));
  if (name == "instance_id")
    return is_ray_tracing(c.shader.stage) ? input("InstanceId")
                                          : c.op(Op::kIsub, {input("InstanceIndex"), input("BaseInstance")});
  if (name == "frag_coord_zw") return load_input(c, "FragCoord", kF32, c.number("component"));
  if (name == "pixel_coord") return c.op(Op::kF2u, {load_input(c, "FragCoord", kF32, component)}, kI32);
  // Lowering adds these or leaves them out, as the driver's options say. Between two such steps they are unknown.
  const auto reads = [&](const Print& print) { return print.count(cat("load_", name)) != 0; };
  if (c.reading.prints.size() > 1 && std::ranges::all_of(c.reading.prints, reads))
    return load_driver_constant(c, std::string(name), c.b.i32(component));
  c.uses.assumptions.insert(cat(name, " is 0, as the driver's options may say"));
  return c.b.i32(0);
}

Operand component_of(Context& c, const SystemValue& value, Type type, uint32_t component) {
  const Operand own = value.builtin.empty() ? derived(c, value.name, component)
                                            : load_input(c, std::string(value.builtin), value.type, component);
  if (own.type().bits == type.bits) return own;
  return own.type().is_int() && !type.is_bool() ? c.resize(own, type.bits, false) : c.as(own, type);
}

Operand variable_component(Context& c, const Root& root, Type type, uint32_t component) {
  std::string name = replace_all(root.declaration->location, "SYSTEM_VALUE_", "");
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (const std::optional<Value> mask = lane_mask(c, "load_" + name, type.bits, root.type.components))
    return (*mask)[component];
  const auto is_it = [&](const SystemValue& each) { return each.name == name || each.variable == name; };
  if (const SystemValue* value = std::ranges::find_if(kValues, is_it); value != std::end(kValues))
    return component_of(c, *value, type, component);
  // Some have no name in the text, and are known only by their variable's.
  const std::string own = name == "unknown" ? root.name : name;
  c.uses.named_blocks.insert(own);
  return load_input(c, own, Context::type_of(type.bits, root.type.scalar.kind), component);
}

// The components of a vector are one apart, and columns or elements that are vectors four.
Operand select(Context& c, const Pointer& scalar, Type type, size_t link, uint32_t component) {
  if (link == scalar.path.size()) return variable_component(c, *scalar.root, type, component);
  const Operand index = scalar.path[link].index;
  if (index.def == nullptr) c.refuse("a system value that is a struct");
  const auto part = [&](uint64_t i) {
    return select(c, scalar, type, link + 1,
                  component + (i * (scalar.path[link].type.components > 1 ? kMaxComponents : 1)));
  };
  const uint32_t count = std::min<uint32_t>(scalar.whole(link).length(), kWidestVector);
  if (index.def->is_const() && index.constant_bits()[0] < count) return part(index.constant_bits()[0]);
  Operand chosen = c.b.function().undef(type);
  for (uint32_t i = 0; i < count; ++i) chosen = c.b.bcsel(c.b.ieq(index, c.b.i32(i)), c.as(part(i), type), chosen);
  return chosen;
}

}  // namespace

Operand load_system_value(Context& c, const Pointer& scalar, Type type) { return select(c, scalar, type, 0, 0); }

bool translate_system_value(Context& c) {
  if (!c.at->name.starts_with("load_")) return false;
  const SystemValue* value = std::ranges::find(kValues, std::string_view(c.at->name).substr(5), &SystemValue::name);
  if (value == std::end(kValues)) return false;
  c.define_each(
      [&](int i) { return component_of(c, *value, c.result_type(), (c.number("column") * kMaxComponents) + i); });
  return true;
}

}  // namespace lockstep::nir
