#include "ir/interp/machine/builtins.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/attributes.h"
#include "ir/interp/machine/lanes.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

using Triple = std::array<uint64_t, 3>;

// Built-ins that are integers within every implementation's limits. Some belong to the whole draw.
struct Counter {
  std::string_view name;
  uint32_t mask;
  uint32_t least;
  bool is_per_draw;
};
constexpr Counter kCounters[] = {
    {"BaseVertex", 0xffff, 0, true},
    {"BaseInstance", 0xffff, 0, true},
    {"DrawIndex", 0xffff, 0, true},
    {"DeviceIndex", 1, 0, true},
    {"ViewIndex", 3, 0, true},
    {"VertexIndex", 0xffffff, 0, false},
    {"InstanceIndex", 0xffffff, 0, false},
    {"PrimitiveId", 0xffffff, 0, false},
    {"Layer", 0xff, 0, false},
    {"ViewportIndex", 15, 0, false},
    {"SampleId", 3, 0, false},
    {"ShadingRateKHR", 15, 0, false},
    {"FragSizeEXT", 7, 1, true},
    {"FragInvocationCountEXT", 0, 1, false},
    {"NumWorkgroups", 0xffff, 1, true},
    {"LaunchSizeKHR", 0x3ff, 1, true},
    {"InstanceCustomIndexKHR", 0xffffff, 0, false},
    {"InstanceId", 0xffffff, 0, false},
    {"RayGeometryIndexKHR", 0xffffff, 0, false},
    {"CullMaskKHR", 0xff, 1, false},
    {"IncomingRayFlagsKHR", 1, 0, false},
};

const std::string& name_of(const World& world, const Place& place) {
  return world.interface().space(place.space).variables.front()->builtin;
}

uint64_t other_builtin(World& world, std::string_view name, int lane, uint64_t offset = 0) {
  const auto space = world.interface().find_space("in." + std::string(name));
  return space ? world.read({*space, lane, offset}, kI32) : 0;
}

std::optional<uint64_t> given(const World& world, std::string_view name, int lane, size_t axis) {
  for (const int each : {lane, kAllLanes}) {
    const auto found = world.inputs().values.find({"in." + std::string(name), 4 * axis, each});
    if (found != world.inputs().values.end()) return found->second.bits;
  }
  return std::nullopt;
}

Triple size_of(const World& world) {
  const std::array<uint32_t, 3>& declared = world.interface().shader().workgroup_size;
  return {std::max(declared[0], 1U), std::max(declared[1], 1U), std::max(declared[2], 1U)};
}

Triple split_index(uint64_t index, const Triple& size) {
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

Lanes launched(const World& world) {
  return to_lanes(world.inputs().active) & first_lanes(world.inputs().subgroup_size);
}

bool is_invocation_id(std::string_view name) {
  return name == "LocalInvocationIndex" || name == "LocalInvocationId" || name == "GlobalInvocationId";
}

// Vulkan does not say which invocation runs in which lane, so any ids that are given may stand, if they fit.
uint64_t possible_index(World& world, int lane) {
  const Triple size = size_of(world);
  const uint64_t count = size[0] * size[1] * size[2];
  if (world.inputs().whole_workgroup) return lane;
  if (const auto index = given(world, "LocalInvocationIndex", lane, 0)) return *index % count;

  const uint64_t first = other_builtin(world, "SubgroupId", kAllLanes) * world.inputs().subgroup_size;
  const bool fits = first + highest(launched(world)) < count;
  Triple local = split_index(fits ? first + lane : std::popcount(launched(world) & first_lanes(lane)), size);
  for (size_t axis = 0; axis < local.size(); ++axis) {
    const auto global = given(world, "GlobalInvocationId", lane, axis);
    local[axis] = given(world, "LocalInvocationId", lane, axis).value_or(global.value_or(local[axis])) % size[axis];
  }
  return local[0] + (size[0] * (local[1] + (size[1] * local[2])));
}

// A workgroup's id is below the least limit on their count.
uint64_t possible_workgroup(const World& world, size_t axis, uint64_t wanted) {
  constexpr uint64_t kMostWorkgroups = 65535;
  const auto global = given(world, "GlobalInvocationId", lowest(launched(world) | only(kMaxLanes - 1)), axis);
  const bool follows = global && !given(world, "WorkgroupId", kAllLanes, axis);
  return (follows ? *global / size_of(world)[axis] : wanted) % kMostWorkgroups;
}

uint64_t possible_invocation_id(World& world, const Place& place) {
  const uint64_t index = possible_index(world, place.lane);
  const auto any_id = world.inputs().values.lower_bound({"in.GlobalInvocationId"});
  const bool has_given = any_id != world.inputs().values.end() && any_id->first.space <= "in.LocalInvocationIndex";
  for (const int lane : Each(has_given && !world.inputs().whole_workgroup ? launched(world) : 0)) {
    if (lane != place.lane && possible_index(world, lane) == index) world.break_assumption("two lanes have one id");
  }
  const std::string& name = name_of(world, place);
  if (name == "LocalInvocationIndex") return index;
  const size_t axis = std::min<uint64_t>(place.offset / 4, 2);
  const uint64_t local = split_index(index, size_of(world))[axis];
  if (name == "LocalInvocationId") return local;
  return local + (size_of(world)[axis] *
                  possible_workgroup(world, axis, other_builtin(world, "WorkgroupId", kAllLanes, place.offset)));
}

double finite_magnitude(Type type, uint64_t bits) {
  const double x = std::abs(to_double(bits, type.bits));
  return std::isfinite(x) ? x : 0;
}

uint64_t within_unit(Type type, uint64_t bits, double most = 1) {
  const double x = finite_magnitude(type, bits);
  return from_double(x <= most ? x : std::fmod(x, most), type.bits);
}

// The pixels of a quad are neighbours, and each is sampled at its centre.
uint64_t possible_position(World& world, const Place& place, Type type, uint64_t wanted, int leader) {
  constexpr double kLeastFramebuffer = 4096;
  const uint64_t axis = place.offset / 4;
  if (axis == 2) return within_unit(type, wanted);
  if (axis == 3) return from_double(std::clamp(finite_magnitude(type, wanted), 0x1p-20, 0x1p20), type.bits);
  if (leader != place.lane) wanted = world.read({place.space, leader, place.offset}, type);
  const double corner = 2 * std::floor(std::fmod(finite_magnitude(type, wanted), kLeastFramebuffer) / 2);
  return from_double(corner + ((place.lane >> axis) & 1) + 0.5, type.bits);
}

bool is_flat(const World& world, const Place& place, Type type) {
  if (!type.is_float() || type.bits == 64) return true;
  for (const Variable* variable : world.interface().space(place.space).variables) {
    if (!leaf_in(*variable, place.offset)) continue;
    if (variable->is_per_vertex()) return true;
    if (variable->type.shape == DataType::Shape::kValue) return has_attribute(variable->attributes, "Flat");
    const std::vector<Cell> cells = cells_of(*variable, kMaxInterfaceCells);
    const auto cell = std::ranges::find(cells, place.offset, &Cell::address);
    return cell != cells.end() && has_attribute(cell->attributes, "Flat");
  }
  return false;
}

// The third of three barycentric coordinates.
uint64_t last_weight(World& world, const Place& place, Type type) {
  const auto weight = [&](uint64_t offset) {
    return to_double(world.read({place.space, place.lane, offset}, type), type.bits);
  };
  return from_double(1 - weight(0) - weight(4), type.bits);
}

uint64_t possible_in_fragment(World& world, const Place& place, Type type, uint64_t wanted) {
  const std::string& name = name_of(world, place);
  const int leader = lowest((launched(world) | only(place.lane)) & (first_lanes(4) << (place.lane & ~3)));
  if (name == "HelperInvocation") return world.inputs().helpers[place.lane] ? 1 : 0;
  if (name == "SampleMask") {
    const bool is_covered = place.offset == 0 && !world.inputs().helpers[place.lane];
    return is_covered ? uint64_t{1} << other_builtin(world, "SampleId", place.lane) : 0;
  }
  if (name == "FragCoord") return possible_position(world, place, type, wanted, leader);
  if (name == "SamplePosition") return from_double(0.5, type.bits);
  if (name == "PointCoord") return within_unit(type, wanted);
  if (name.starts_with("BaryCoord"))
    return place.offset < 8 ? within_unit(type, wanted, 0.5) : last_weight(world, place, type);
  // A quad lies within one primitive.
  return leader != place.lane && is_flat(world, place, type) ? world.read({place.space, leader, place.offset}, type)
                                                             : wanted;
}

// Those of patches and rays. Nothing for another.
std::optional<uint64_t> possible_in_pipeline(World& world, const Place& place, Type type, uint64_t wanted) {
  const std::string& name = name_of(world, place);
  const Shader& shader = world.interface().shader();
  if (name == "InvocationId") return shader.stage == Stage::kTessControl ? place.lane % shader.workgroup_size[0] : 0;
  if (name == "PatchVertices") return 32;
  if (name == "HitKindKHR") return 0xfe | (wanted & 1);  // A triangle, from either side.
  if (name == "RayTminKHR") return within_unit(type, wanted);
  if (name == "RayTmaxKHR") return from_double(1 + finite_magnitude(type, wanted), type.bits);
  if (name == "LaunchIdKHR") {
    const bool is_counted = world.interface().find_space("in.LaunchSizeKHR").has_value();
    return wanted % (is_counted ? other_builtin(world, "LaunchSizeKHR", place.lane, place.offset) : 1024);
  }
  if (name == "TessCoord") {
    if (place.offset < 8)
      return from_double(std::floor(to_double(within_unit(type, wanted, 0.5), type.bits) * 64) / 64, type.bits);
    return has_attribute(shader.attributes, "Triangles") ? last_weight(world, place, type) : 0;
  }
  // These two are inverses, and the ray is the same in both spaces, only if the instance is not moved.
  if (name == "ObjectToWorldKHR" || name == "WorldToObjectKHR") {
    const auto has = [&](std::string_view other) {
      return world.interface().find_space(cat("in.", other)).has_value();
    };
    const bool is_tied = (has("ObjectToWorldKHR") && has("WorldToObjectKHR")) || has("ObjectRayOriginKHR") ||
                         has("ObjectRayDirectionKHR");
    if (is_tied)
      return from_double(place.offset / kLocationBytes == place.offset % kLocationBytes / 4 ? 1 : 0, type.bits);
  }
  if (const auto twin =
          name.starts_with("ObjectRay") ? world.interface().find_space("in.World" + name.substr(6)) : std::nullopt)
    return world.read({*twin, place.lane, place.offset}, type);
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> derived_builtin(World& world, const Place& place) {
  const std::string& name = name_of(world, place);
  if (name.empty()) return std::nullopt;
  const Inputs& inputs = world.inputs();
  const Triple size = size_of(world);
  const size_t axis = std::min<uint64_t>(place.offset / 4, 2);
  const uint64_t lanes = inputs.subgroup_size;
  if (name == "WorkgroupSize") return size[axis];
  if (name == "NumSubgroups") return ((size[0] * size[1] * size[2]) + lanes - 1) / lanes;
  if (name == "NumWorkgroups")
    return other_builtin(world, "WorkgroupId", kAllLanes, place.offset) + 1 + (inputs.seed % 3);
  if (name == "HelperInvocation") return place.lane < kMaxLanes && inputs.helpers[place.lane] ? 1 : 0;
  if (name == "VertexIndex" || (name == "LaunchIdKHR" && axis == 0)) return place.lane;
  if (name == "InvocationId" && world.interface().shader().stage == Stage::kTessControl) return place.lane;
  if (!is_invocation_id(name)) return std::nullopt;

  const uint64_t first = inputs.whole_workgroup ? 0 : other_builtin(world, "SubgroupId", kAllLanes) * lanes;
  if (name == "LocalInvocationIndex") return first + place.lane;
  const uint64_t local = split_index(first + place.lane, size)[axis];
  return local +
         (name == "GlobalInvocationId" ? other_builtin(world, "WorkgroupId", kAllLanes, place.offset) * size[axis] : 0);
}

uint64_t possible_input(World& world, const Place& place, Type type, uint64_t wanted) {
  const std::string& name = name_of(world, place);
  if (is_invocation_id(name)) return possible_invocation_id(world, place);
  if (name == "WorkgroupSize" || name == "NumSubgroups") return *derived_builtin(world, place);
  if (name == "WorkgroupId") return possible_workgroup(world, std::min<uint64_t>(place.offset / 4, 2), wanted);
  if (const std::optional<uint64_t> possible =
          name.empty() ? std::nullopt : possible_in_pipeline(world, place, type, wanted))
    return *possible;
  if (name == "SubgroupId") {
    const Triple size = size_of(world);
    return wanted % std::max<uint64_t>(size[0] * size[1] * size[2] / world.inputs().subgroup_size, 1);
  }
  if (const Counter* counter = std::ranges::find(kCounters, name, &Counter::name); counter != std::end(kCounters)) {
    const int first = lowest(launched(world) | only(kMaxLanes - 1));
    if (counter->is_per_draw && place.lane > first) return world.read({place.space, first, place.offset}, type);
    wanted = std::max<uint64_t>(wanted & counter->mask, counter->least);
    if (name == "ShadingRateKHR") wanted &= ~((wanted >> 1) & 5);  // On each axis it is 2 pixels or 4, not both.
    if (name == "FragSizeEXT") wanted = std::bit_floor(wanted);    // The sizes that density maps give on devices.
    if (name == "VertexIndex") wanted = std::max(wanted, other_builtin(world, "BaseVertex", place.lane));
    if (name == "InstanceIndex") wanted = std::max(wanted, other_builtin(world, "BaseInstance", place.lane));
  }
  const bool is_fragment = world.interface().shader().stage == Stage::kFragment && place.lane != kAllLanes;
  return is_fragment ? possible_in_fragment(world, place, type, wanted) : wanted;
}

}  // namespace lockstep::interp
