#include "fuzz/driver/unchanged.h"

#include <algorithm>
#include <numeric>

#include "fuzz/driver/buffers.h"
#include "ir/attributes.h"
#include "ir/interp/machine/machine.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

constexpr uint32_t kBindings = 8;
constexpr uint32_t kLength = 256;

bool is_buffer(const Variable& variable) {
  return variable.storage == Storage::kBuffer || variable.storage == Storage::kUniform;
}

bool can_be_bound(const Variable& variable) {
  if (!is_buffer(variable)) {
    return variable.storage == Storage::kLocal || variable.storage == Storage::kShared ||
           variable.storage == Storage::kSpec || !variable.builtin.empty();
  }
  return variable.set == 0 && variable.binding < kBindings && !variable.is_descriptor_array() &&
         !has_attribute(variable.attributes, kUniformBlockAttribute) &&
         size_of(variable.type, kLength) <= kMaxBufferBytes;
}

Inputs first_workgroup(const Shader& shader, int subgroup_size, uint64_t seed) {
  Inputs inputs{.subgroup_size = subgroup_size,
                .default_length = kLength,
                .fill = seed % 2 == 0 ? Fill::kSmall : Fill::kTypical,
                .seed = seed,
                .whole_workgroup = true};
  for (uint64_t offset = 0; offset < 12; offset += 4) {
    inputs.values[{"in.WorkgroupId", offset}] = {kI32, 0};
    inputs.values[{"in.NumWorkgroups", offset}] = {kI32, 1};
  }
  for (const auto& variable : shader.variables()) {
    if (variable->storage == Storage::kSpec)
      inputs.values[{variable->space()}] = {variable->type.value, variable->default_value};
  }
  return inputs;
}

}  // namespace

Result<std::string> difference_on_device(Device& device, const Shader& imported, std::span<const uint32_t> before,
                                         std::span<const uint32_t> after, const NarrowingMap& narrowing,
                                         uint64_t seed) {
  const int size = device.properties().max_subgroup_size;
  if (imported.stage != Stage::kCompute || imported.workgroup_size[0] % size != 0 ||
      !std::ranges::all_of(imported.variables(), [](const auto& variable) { return can_be_bound(*variable); }))
    return unsupported("an interface other than storage buffers");

  const Inputs inputs = first_workgroup(imported, size, seed);
  const Assumptions none;
  const Target target;
  const interp::Interface interface(imported);
  interp::World world(interface, none);
  world.reset(inputs);
  interp::Machine reference(imported, world, target);
  constexpr uint64_t kFuel = 20000;
  if (reference.run({.fuel = kFuel}).stop.ending != Ending::kFinished) return unsupported("a run that is not defined");
  const interp::AllowedChoices all{.algebraic = true,
                                   .precision = true,
                                   .denormals = 16 | 32 | 64,
                                   .reduction_order = true,
                                   .reconvergence = true,
                                   .vulkan_accuracy = true};
  if (reference.run({.fuel = kFuel, .allowed = all, .narrowing = &narrowing}).control.is_anything())
    return unsupported("a run that may go either way");

  const auto each_cell = [&](auto visit) {
    for (const auto& variable : imported.variables()) {
      if (!is_buffer(*variable)) continue;
      each_scalar(variable->type, 0, kLength, [&](uint64_t offset, Type type) {
        visit(*variable, interp::Place{interface.space_of(imported, *variable), kAllLanes, offset}, type);
      });
    }
  };
  std::array<std::vector<Bytes>, 2> buffers = {std::vector<Bytes>(kBindings, Bytes(4))};
  each_cell([&](const Variable& variable, const interp::Place& place, Type type) {
    Bytes& bytes = buffers[0][variable.binding];
    bytes.resize(std::max<uint64_t>(bytes.size(), size_of(variable.type, kLength)));
    put(bytes, place.offset, {type, world.read(place, type)});
  });
  buffers[1] = buffers[0];
  std::array<size_t, kBindings> bindings{};
  std::ranges::iota(bindings, 0);
  const Result<> ran = device.dispatch(before, size, bindings, buffers[0]).and_then([&] {
    return device.dispatch(after, size, bindings, buffers[1]);
  });
  if (!ran) return std::unexpected(ran.error());

  std::string difference;
  each_cell([&](const Variable& variable, const interp::Place& place, Type type) {
    const Scalar first = get(buffers[0][variable.binding], place.offset, type);
    const Scalar second = get(buffers[1][variable.binding], place.offset, type);
    if (first == second || !difference.empty()) return;
    const std::optional<interp::Written> written = reference.written_at(place);
    if (written && (written->value.undefined || written->value.bound.level != interp::Level::kFirm ||
                    written->value.bound.any_nan))
      return;
    difference = cat(interface.name_of(place), " is ", to_string(first), " before, and ", to_string(second),
                     " after, on ", device.properties().name);
  });
  return difference;
}

}  // namespace lockstep::device
