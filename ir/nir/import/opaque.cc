// Intrinsics whose meaning is a vendor's or a driver's, and cooperative matrices. One that is known to depend only on
// its sources is an unknown function of them. Any other is an effect: both shaders must have it in the same place among
// their effects, with the same sources, and then get the same unknown result.

#include <algorithm>
#include <array>

#include "ir/coherence.h"
#include "ir/foreign.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

constexpr std::string_view kVendors =
    " amd intel ir3 agx nv pan v3d r600 dxil lvp zink etna mali img vc4 brcm lima kk poly pco qcom ";

// Values that a driver gives each lane, and that stay the same while it runs.
constexpr std::string_view kDriverValues =
    " aa_line_width barycentric_coord_centroid barycentric_coord_pixel barycentric_coord_sample barycentric_model"
    " blend_const_color_a_float blend_const_color_b_float blend_const_color_g_float blend_const_color_r_float"
    " blend_const_color_rgba color0 color1 flat_mask global_invocation_index global_size line_coord line_width"
    " mesh_view_count num_vertices poly_line_smooth_enabled provoking_last sample_id_no_per_sample"
    " sample_pos_or_center shader_index shader_record_ptr tess_level_inner_default tess_level_outer_default"
    " user_clip_plane viewport_offset viewport_scale workgroup_index xfb_address xfb_size ";

// Those that nir_intrinsics.py lets Mesa reorder.
constexpr std::string_view kFunctions =
    " load_uniform load_sample_pos_from_id load_mesh_view_indices load_texture_scale load_ssbo_address"
    " load_barycentric_coord_at_sample load_barycentric_coord_at_offset load_global_constant_bounded convert_alu_types"
    " load_scalar_arg_amd load_sample_positions_amd bvh64_intersect_ray_amd load_const_buf_base_addr_lvp"
    " resource_intel cmat_length ";
constexpr auto kFunctionEndings = std::to_array<std::string_view>(
    {"_descriptor_amd", "_fragment_mask_load_amd", "image_levels", "image_deref_levels", "_texel_address"});

// They give their source, and only keep passes from seeing that.
constexpr std::string_view kCopies =
    " strict_wqm_coord_amd optimization_barrier_vgpr_amd optimization_barrier_sgpr_amd ";

// Effects that are no vendor's, and do not touch the memory that the other intrinsics name.
constexpr std::string_view kEffects =
    " set_vertex_and_primitive_count shader_clock printf load_stack store_stack load_preamble store_preamble use"
    " accept_ray_intersection load_sample_mask ";
// And those that may.
constexpr auto kMemoryEffects =
    std::to_array<std::string_view>({"rt_", "atomic_counter_", "trace_ray", "execute_callable"});

bool lists(std::string_view list, std::string_view word) { return list.contains(cat(' ', word, ' ')); }

bool is_vendors(std::string_view name) {
  return std::ranges::any_of(split(name, '_'), [](std::string_view word) { return lists(kVendors, word); });
}

struct Request {
  std::string name;
  Value arguments;
};

// An image's coordinate always has four components, and a sample follows. What is unused may be undefined, and would
// make the result so.
size_t used_components(const Context& c, size_t source) {
  const std::string_view shape = c.text("image_dim");
  const bool has_coordinate =
      !shape.empty() && c.at->sources.size() > 1 && c.definition(1).value.size() == kMaxComponents;
  if (has_coordinate && source == 2) return shape.ends_with("MSAA") ? 1 : 0;
  if (!has_coordinate || source != 1) return kWidestVector;
  if (shape == "3D" || shape == "Cube") return 3;
  return (shape == "1D" || shape == "Buf" ? 1 : 2) + (c.text("image_array") == "true" ? 1 : 0);
}

// The keys that are left out only inform other passes, or are already among the arguments.
Request request_of(Context& c) {
  constexpr std::string_view kIdle =
      " align_mul align_offset range range_base arg_upper_bound_u32_amd access format value_id ";
  const std::string& name = c.at->name;
  // AMD's buffer instructions add `base` to their second offset or their first, as passes see fit.
  const bool adds_base = name.ends_with("buffer_amd") && c.at->sources.size() >= 4;
  Request request{name};
  c.uses.forms.insert(name);
  for (const auto& [key, value] : c.at->keys) {
    const bool is_idle = (lists(kIdle, key) && (key != "format" || adds_base)) || key.ends_with("non-uniform") ||
                         (adds_base && key == "base");
    if (!is_idle) append(request.name, '.', key, '=', value);
  }
  for (const uint64_t offset : c.at->constants) append(request.name, '.', offset);
  std::vector<const Source*> sources;
  for (const Source& source : c.at->sources) sources.push_back(&source);
  std::ranges::stable_sort(sources, {}, &Source::role);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i]->role.empty()) append(request.name, '.', sources[i]->role);
    if (const std::optional<Pointer>& pointer = c.definition(*sources[i]).pointer) {
      const Resource resource = resource_of(c, *pointer);
      append(request.name, '.', resource.variable->set);
      request.arguments.push_back(resource.index);
      continue;
    }
    Value value = c.value(*sources[i]);
    value.resize(std::min(value.size(), used_components(c, i)));
    for (size_t part = 0; i == 0 && c.at->bits == 0 && part < value.size(); ++part) {
      if (!c.is_written(part)) value[part] = c.b.integer(value[part].type(), 0);
    }
    if (adds_base && i + 3 == sources.size()) value[0] = c.add(c.as_int(value[0]), c.number("base"));
    request.arguments.append_range(value);
  }
  return request;
}

// The value is at most the bound that the instruction states, as Mesa's range analysis takes for granted.
Operand within_bound(Context& c, Operand value) {
  const uint32_t bound = c.number("arg_upper_bound_u32_amd");
  return bound != 0 && value.type() == kI32 ? c.op(Op::kUmin, {value, c.b.i32(bound)}) : value;
}

void define_driver_value(Context& c) {
  const std::string name = cat(request_of(c).name, '.', c.at->bits);
  c.uses.driver_values.insert(c.at->name);
  c.define_each([&](int i) { return within_bound(c, load_input(c, name, c.result_type(), i)); });
}

void fence(Context& c) {
  c.b.emit({.op = Op::kMemoryBarrier,
            .scope = kDeviceScope,
            .pattern = kAcquireRelease | kBufferMemory | kSharedMemory | kImageMemory});
}

// A cooperative matrix is held as an i64 that stands for it.
Operand matrix_in(Context& c, size_t source) { return load_through(c, c.pointer(source), kI64, {}); }

}  // namespace

void define_as_unknown(Context& c, const Value& more) {
  Request request = request_of(c);
  request.arguments.append_range(more);
  if (c.at->form == Statement::Form::kTexture) ++c.uses.texture_requests[request.name];
  c.uses.driver_values.insert(c.at->name);
  c.define_each([&](int i) {
    return within_bound(c, c.unknown(cat(request.name, '.', i), c.result_type(c.kind()), request.arguments));
  });
}

void define_as_effect(Context& c, bool only_reads, bool touches_memory) {
  const Request request = request_of(c);
  if (touches_memory) {
    c.uses.assumptions.insert(cat(c.at->name, " writes no memory that the shader otherwise only reads"));
    fence(c);
  }
  const uint32_t traits = kIndependent | (only_reads ? kOnlyResult : 0);
  if (c.at->bits == 0) {
    c.effect(request.name, kVoid, request.arguments, traits);
  } else {
    c.uses.driver_values.insert(c.at->name);
    c.define_each(
        [&](int i) { return c.effect(cat(request.name, '.', i), c.result_type(), request.arguments, traits); });
  }
  if (touches_memory) fence(c);
}

bool translate_matrix(Context& c) {
  const std::string& name = c.at->name;
  if (!name.starts_with("cmat_") || name == "cmat_length" || is_vendors(name)) return false;
  if (name == "cmat_copy") {
    store_through(c, c.pointer(0), matrix_in(c, 1), {});
    return true;
  }
  // Each but an extract starts with a deref of what it writes.
  Request request{name};
  for (const auto& [key, value] : c.at->keys) append(request.name, '.', key, '=', value);
  Place memory;
  for (size_t i = 0; i < c.at->sources.size(); ++i) {
    const std::optional<Pointer>& pointer = c.definition(i).pointer;
    if (!pointer) {
      request.arguments.append_range(c.value(i));
    } else if (!pointer->type().name.starts_with("coopmat<")) {
      memory = place_of(c, *pointer, {});
    } else {
      append(request.name, '.', pointer->type().name);
      if (i != 0 || name == "cmat_extract") request.arguments.push_back(matrix_in(c, i));
    }
  }
  if ((name == "cmat_load" || name == "cmat_store") && memory.variable == nullptr)
    c.refuse(cat(name, " without a deref"));
  c.uses.forms.emplace("cooperative matrices");
  c.uses.doubts.emplace("operations on cooperative matrices are unknown functions");
  const Type result = name == "cmat_store" ? kVoid : (name == "cmat_extract" ? c.result_type() : kI64);
  const bool is_own = memory.variable == nullptr && name != "cmat_muladd";
  const Operand answer =
      is_own ? c.unknown(request.name, result, request.arguments)
             : c.effect(request.name, result, request.arguments, result.is_void() ? 0 : kOnlyResult, 0, memory);
  if (name == "cmat_extract") c.define(answer);
  if (result == kI64 && name != "cmat_extract") store_through(c, c.pointer(0), answer, {});
  return true;
}

bool translate_opaque(Context& c) {
  const std::string& name = c.at->name;
  const bool loads = name.starts_with("load_") && c.at->bits != 0;
  const auto is_stored = [&] { return c.print.count("store_" + name.substr(5)) != 0; };
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  const auto ends = [&](std::string_view end) { return name.ends_with(end); };
  if (lists(kCopies, name)) {
    c.uses.forms.insert(name);
    c.define(c.value(0));
  } else if (name == "is_subgroup_invocation_lt_amd") {
    define_as_unknown(c, {c.b.emit({.op = Op::kLaneId, .type = kI32})});
  } else if (lists(kFunctions, name) || std::ranges::any_of(kFunctionEndings, ends) ||
             (loads && is_vendors(name) && c.manner().is_reorderable)) {
    define_as_unknown(c);
  } else if (loads && c.at->sources.empty() &&
             (lists(kDriverValues, name.substr(5)) ||
              (is_vendors(name) && (name == "load_vector_arg_amd" || !is_stored())))) {
    define_driver_value(c);
  } else if (lists(kEffects, name)) {
    define_as_effect(c, loads, false);
  } else if (is_vendors(name) || std::ranges::any_of(kMemoryEffects, starts) || ends("_sparse_load") ||
             ends("_samples_identical")) {
    // AMD's rings, arguments and messages lie outside that memory.
    const bool is_apart = ends("_amd") && !name.contains("shared") && !name.contains("execute") &&
                          !name.contains("image") && !c.text("mem_modes").contains("ssbo") &&
                          !c.text("mem_modes").contains("global");
    define_as_effect(c, loads, !is_apart);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::nir
