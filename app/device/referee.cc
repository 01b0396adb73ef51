#include "app/device/referee.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "app/device/harness.h"
#include "fuzz/driver/buffers.h"
#include "ir/interp/machine/machine.h"
#include "ir/spirv/export.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

using interp::Each;
using interp::Machine;
using interp::Place;
using interp::World;

using Values = std::map<Place, Scalar>;

// One shader on the device, starting from the world that the interpreter saw.
class Launch {
 public:
  Launch(const Shader& shader, const Harness& harness, World& world)
      : shader_(shader),
        harness_(harness),
        world_(world),
        active_(interp::to_lanes(world.inputs().active) & interp::first_lanes(world.inputs().subgroup_size)) {}

  // Gives every output, and every scalar of a writable buffer.
  Result<Values> run(Device& device) {
    const Result<spirv::Words> module = spirv::export_module(harness_.shader);
    if (!module) return std::unexpected(module.error());
    fill_rows();
    for (const uint32_t id : harness_.buffers) {
      if (const Result<> filled = fill_buffer(*shader_.variables()[id]); !filled)
        return std::unexpected(filled.error());
    }
    return device.dispatch(*module, world_.inputs().subgroup_size, bindings_, buffers_).transform([&] {
      return results();
    });
  }

 private:
  uint32_t space_of(uint32_t variable) const {
    return world_.interface().space_of(shader_, *shader_.variables()[variable]);
  }

  void fill_rows() {
    Bytes& rows = buffers_.emplace_back(harness_.active_offset(world_.inputs().subgroup_size));
    bindings_.push_back(0);
    for (const int lane : Each(active_)) {
      rows[harness_.active_offset(lane)] = 1;
      for (size_t i = 0; i < harness_.slots.size(); ++i) {
        const Harness::Slot& slot = harness_.slots[i];
        if (slot.is_output) continue;
        put(rows, harness_.slot_offset(lane, i),
            {slot.type, world_.read({space_of(slot.variable), lane, slot.offset}, slot.type)});
      }
    }
  }

  Result<> fill_buffer(const Variable& variable) {
    const uint32_t space = world_.backing(space_of(variable.id));
    const uint32_t length = world_.length(space_of(variable.id), variable, 0);
    const uint64_t size = size_of(variable.type, length);
    if (size > kMaxBufferBytes)
      return unsupported(cat("the buffer '", variable.name, "' of ", size, " bytes on a device"));
    const auto [entry, added] = buffer_of_space_.try_emplace(space, buffers_.size());
    if (added) buffers_.emplace_back(1);
    bindings_.push_back(entry->second);
    Bytes& bytes = buffers_[entry->second];
    bytes.resize(std::max<uint64_t>(bytes.size(), size));
    each_scalar(variable.type, 0, length, [&](uint64_t offset, Type type) {
      put(bytes, offset, {type, world_.read({space, kAllLanes, offset}, type)});
    });
    return {};
  }

  Values results() const {
    Values values;
    for (size_t i = 0; i < harness_.slots.size(); ++i) {
      const Harness::Slot& slot = harness_.slots[i];
      for (const int lane : Each(slot.is_output ? active_ : 0))
        values[{space_of(slot.variable), lane, slot.offset}] =
            get(buffers_[0], harness_.slot_offset(lane, i), slot.type);
    }
    for (size_t i = 0; i < harness_.buffers.size(); ++i) {
      const Variable& variable = *shader_.variables()[harness_.buffers[i]];
      if (!variable.is_writable()) continue;
      each_scalar(variable.type, 0, world_.length(space_of(variable.id), variable, 0), [&](uint64_t offset, Type type) {
        values[{world_.backing(space_of(variable.id)), kAllLanes, offset}] =
            get(buffers_[bindings_[i + 1]], offset, type);
      });
    }
    return values;
  }

  const Shader& shader_;
  const Harness& harness_;
  World& world_;
  interp::Lanes active_;
  std::vector<Bytes> buffers_;
  std::vector<size_t> bindings_;
  std::map<uint32_t, size_t> buffer_of_space_;
};

Result<Values> launch(Device& device, const Shader& shader, World& world) {
  return make_harness(shader, world.inputs().subgroup_size).and_then([&](const Harness& harness) {
    return Launch(shader, harness, world).run(device);
  });
}

std::unexpected<Error> lacks_size(const Properties& device, int size) {
  return unsupported(cat("a subgroup of ", size, " lanes on ", device.name, "; the nearest that it offers is ",
                         std::clamp(size, device.min_subgroup_size, device.max_subgroup_size)));
}

bool is_nan(Scalar value) { return value.type.is_float() && std::isnan(to_double(value.bits, value.type.bits)); }

// Vulkan does not promise that even a move keeps the bits of a NaN.
bool agrees(const Machine::Written& expected, uint64_t actual) {
  interp::Tracked allowed = expected.value;
  allowed.bound.any_nan |= is_nan({expected.type, allowed.bits});
  return interp::allows(allowed, expected.type.bits, actual);
}

void judge(Machine& reference, World& world, const Values& values, DeviceRun& run) {
  const interp::Interface& interface = world.interface();
  const bool on_one_path = !reference.outcome().control.is_anything();
  run.result.writes.clear();
  for (const auto& [place, value] : values) {
    std::optional<Machine::Written> expected = reference.written_at(place);
    if (!expected) {
      if (place.lane != kAllLanes || world.read(place, value.type) == value.bits) continue;
      expected = {place, value.type, kAllLanes, {{world.read(place, value.type)}}};
    }
    const std::string name = interface.name_of(place);
    run.result.writes.push_back({interface.address_of(place), name, expected->lane, value});
    if (!on_one_path || expected->value.undefined || expected->value.bound.is_anything()) continue;
    ++run.compared;
    if (!agrees(*expected, value.bits))
      run.disagreements.push_back({name, expected->lane, {value.type, expected->value.bits}, value});
  }
  std::ranges::sort(run.result.writes, {}, &NamedValue::address);
}

}  // namespace

Result<DeviceRun> run_on_device(Device& device, const Shader& shader, const Inputs& inputs, const RunOptions& options) {
  const Properties& properties = device.properties();
  if (inputs.whole_workgroup) return unsupported("a whole workgroup on a device");
  if (inputs.subgroup_size < properties.min_subgroup_size || inputs.subgroup_size > properties.max_subgroup_size)
    return lacks_size(properties, inputs.subgroup_size);
  const Shader written = as_written(shader, properties);
  const Result<Harness> harness = make_harness(written, inputs.subgroup_size);
  if (!harness) return std::unexpected(harness.error());
  // A shader that hangs, or writes out of bounds, could take the driver down with it.
  DeviceRun result{run(written, inputs, options)};
  if (result.result.ending != Ending::kFinished) return result;

  const interp::Interface interface(written);
  World world(interface, options.assumptions);
  world.reset(inputs);
  Machine reference(written, world, options.target);
  reference.run({.fuel = options.fuel});
  const interp::AllowedChoices allowed{.denormals = 16 | 32 | 64,
                                       .reduction_order = true,
                                       .reconvergence = written.open_reconvergence,
                                       .vulkan_accuracy = true};
  reference.run({.fuel = options.fuel, .allowed = allowed});
  return Launch(written, *harness, world).run(device).transform([&](const Values& values) {
    judge(reference, world, values, result);
    return result;
  });
}

Result<Confirmation> confirm_on_device(Device& device, const Shader& before, const Shader& after,
                                       const Counterexample& counterexample, const CompareOptions& options) {
  const Properties& properties = device.properties();
  if (counterexample.inputs.whole_workgroup) return unsupported("a whole workgroup on a device");
  if (counterexample.inputs.taken != 0) return unsupported("telling a device which permission to take");
  Inputs inputs = counterexample.inputs;
  inputs.subgroup_size = std::clamp(inputs.subgroup_size, properties.min_subgroup_size, properties.max_subgroup_size);
  const Comparison comparison = compare(before, after, inputs, options);
  if (comparison.outcome != Comparison::Outcome::kDifferent)
    return lacks_size(properties, counterexample.inputs.subgroup_size);
  const std::vector<Observation>& differences = comparison.counterexample.differences;
  if (differences.empty()) return unsupported("a difference that is not one of values on a device");

  const std::array<Shader, 2> shaders = {as_written(before, properties), as_written(after, properties)};
  const interp::Interface interface(shaders[0], &shaders[1]);
  World world(interface, options.assumptions);
  world.reset(inputs);
  // The interpreter goes first, so that a fill gives each place the value that it gave there.
  for (const Shader& shader : shaders) Machine(shader, world, options.target).run({.fuel = options.fuel});
  const Result<Values> first = launch(device, shaders[0], world);
  const Result<Values> second = first ? launch(device, shaders[1], world) : first;
  if (!second) return std::unexpected(second.error());

  Confirmation confirmation{.subgroup_size = inputs.subgroup_size};
  Values places = *first;
  places.insert(second->begin(), second->end());
  for (const auto& [place, any] : places) {
    const auto side = [&](const Values& values) {
      if (values.contains(place)) return values.at(place);
      return place.lane == kAllLanes ? Scalar{any.type, world.read(place, any.type)} : Scalar{};
    };
    const std::string name = interface.name_of(place);
    const auto expected = std::ranges::find_if(differences, [&](const Observation& entry) {
      return entry.name == name && (place.lane == kAllLanes || place.lane == entry.lane);
    });
    if (expected == differences.end()) continue;
    confirmation.results.push_back({name, expected->lane, side(*first), side(*second)});
    // Two NaNs confirm nothing, unless their bits are the very difference.
    const bool only_payloads =
        is_nan(side(*first)) && is_nan(side(*second)) && !(is_nan(expected->before) && is_nan(expected->after));
    confirmation.confirmed |= side(*first) != side(*second) && !only_payloads;
  }
  return confirmation;
}

}  // namespace lockstep::device
