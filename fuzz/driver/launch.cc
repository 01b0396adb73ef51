#include "fuzz/driver/launch.h"

#include <algorithm>
#include <cmath>

#include "fuzz/driver/buffers.h"
#include "fuzz/programs/assembly/listing.h"
#include "fuzz/programs/program.h"
#include "ir/attributes.h"
#include "ir/interp/machine/machine.h"
#include "ir/spirv/vocabulary.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

using enum Binding::Kind;

constexpr uint32_t kLength = 128;  // Of a run-time array.
constexpr uint64_t kFuel = 50000;
constexpr int kFragments = kFrameSide * kFrameSide;
// The least that Vulkan lets a device offer.
constexpr uint32_t kSets = 4;
constexpr uint32_t kColours = 4;
constexpr uint64_t kPushBytes = 128;
constexpr uint64_t kUniformBytes = 16384;
constexpr uint64_t kInvocations = 128;

constexpr std::string_view kCoveringTriangle =
    "#version 460\n"
    "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }\n";

// Four lanes in a row are a quad.
std::array<uint32_t, 2> pixel_of(int lane) {
  const auto quad = static_cast<uint32_t>(lane / 4);
  return {(2 * (quad % (kFrameSide / 2))) + (lane & 1), (2 * (quad / (kFrameSide / 2))) + ((lane >> 1) & 1)};
}

bool sees_subgroup(const Shader& shader) {
  return std::ranges::any_of(shader.entry().instructions(), [](const Instr* instr) {
    return instr->is(OpClass::kSubgroup) || instr->is(OpClass::kLane) ||
           (instr->variable != nullptr && instr->variable->builtin.contains("Subgroup"));
  });
}

bool is_used(const Shader& shader, const Variable& variable) {
  return std::ranges::contains(shader.entry().instructions(), &variable, &Instr::variable) ||
         has_attribute(variable.attributes, kDeadUseAttribute);
}

// A product of two such, or a sum of a few, is beyond the narrowest floats that the shader has. They do not count
// where all is `precise`.
bool has_huge_floats(const Shader& shader, std::span<const Cell> reads) {
  std::vector<Scalar> numbers;
  double limit = 1e15;
  bool may_regroup = false;
  for (const Cell& cell : reads) numbers.push_back({cell.type, cell.value.bits});
  for (const Instr* instr : shader.entry().instructions()) {
    if (instr->type.scalar() == kF16) limit = 200;
    may_regroup |= instr->info().has(kArithmetic) && instr->type.is_float() && !instr->has(kExact);
    for (const Operand& source : instr->srcs()) {
      for (int c = 0; source.def->is_const() && c < source.components; ++c)
        numbers.push_back({source.type(), source.constant_bits()[c]});
    }
  }
  return may_regroup && std::ranges::any_of(numbers, [&](Scalar number) {
           return number.type.is_float() && std::abs(to_double(number.bits, number.type.bits)) > limit;
         });
}

// Vulkan does not promise that even a move keeps the bits of a NaN. It also lets a driver regroup `0 * x + 0 * x` into
// `0 * (x + x)`, which overflows where the shader does not.
bool agrees(const Cell& cell, uint64_t actual, bool may_overflow) {
  interp::Tracked allowed = cell.value;
  const bool is_float = cell.type.is_float();
  if (is_float && may_overflow && allowed.bound.level != interp::Level::kFirm &&
      !std::isfinite(to_double(actual, cell.type.bits)))
    return true;
  allowed.bound.any_nan |= is_float && std::isnan(to_double(allowed.bits, cell.type.bits));
  return cell.is_undefined || allowed.bound.is_anything() || interp::allows(allowed, cell.type.bits, actual);
}

}  // namespace

Result<Launch> Launch::of(const Shader& shader, std::span<const uint32_t> module, int subgroup_size) {
  const bool draws = shader.stage == Stage::kFragment;
  if (!draws && shader.stage != Stage::kCompute) return unsupported("a stage other than compute and fragment");
  if (!draws && interp::invocations_of(shader) > kInvocations) return unsupported("a workgroup that large");
  Launch launch(shader);
  Job& job = launch.job_;
  job = {.module = {module.begin(), module.end()},
         .subgroup_size = subgroup_size,
         .fills_subgroups = sees_subgroup(shader)};
  if (job.fills_subgroups && (draws || shader.workgroup_size[0] % subgroup_size != 0))
    return unsupported("subgroups whose lanes the driver may choose");
  if (const std::string* entry = find_attribute(shader.attributes, spirv::kEntryAttribute)) job.entry = *entry;
  if (draws) job.vertex_module = fuzz::module_of({Stage::kVertex, std::string(kCoveringTriangle)}).value();
  for (const auto& variable : shader.variables()) {
    const Result<> bound = launch.bind(*variable);
    if (!bound && is_used(shader, *variable)) return std::unexpected(bound.error());
  }
  return launch;
}

Result<> Launch::bind(const Variable& variable) {
  const Storage storage = variable.storage;
  if (storage == Storage::kLocal || storage == Storage::kShared || storage == Storage::kSpec) return {};
  if (storage == Storage::kInput &&
      (!job_.draws() || variable.builtin == "FragCoord" || variable.builtin == "HelperInvocation"))
    return {};
  const auto refusal = [&] { return unsupported(cat("'", variable.name, "' on a device")); };
  Binding binding{.set = variable.set, .number = variable.binding, .buffer = static_cast<uint32_t>(variables_.size())};
  uint64_t size = uint64_t{kFragments} * kPixelBytes;
  if (storage == Storage::kOutput) {
    const Type type = variable.type.value;
    if (!variable.builtin.empty() || type.bits != 32 || variable.component != 0 || variable.location >= kColours)
      return refusal();
    binding = {type.is_float()             ? kFloatOutput
               : variable.type.is_unsigned ? kUintOutput
                                           : kIntOutput,
               0, variable.location, binding.buffer};
  } else {
    const bool is_buffer = storage == Storage::kBuffer || storage == Storage::kUniform || storage == Storage::kPush;
    if (!is_buffer || variable.is_descriptor_array() || variable.set >= kSets) return refusal();
    binding.kind = storage == Storage::kPush                                    ? kPush
                   : has_attribute(variable.attributes, kUniformBlockAttribute) ? kUniform
                                                                                : kStorage;
    size = (size_of(variable.type, kLength) + 3) / 4 * 4;
    if (size > (binding.kind == kPush ? kPushBytes : binding.kind == kUniform ? kUniformBytes : kMaxBufferBytes))
      return refusal();
  }
  // A second view would have another length.
  if (!binding.is_output() && std::ranges::contains(variables_, variable.space(), &Variable::space)) return refusal();
  job_.bindings.push_back(binding);
  variables_.push_back(&variable);
  sizes_.push_back(size);
  return {};
}

Inputs Launch::inputs(Fill fill, uint64_t seed) const {
  Inputs inputs{.subgroup_size = job_.draws() ? kFragments : job_.subgroup_size,
                .active = interp::to_mask(interp::first_lanes(job_.draws() ? kFragments : job_.subgroup_size)),
                .default_length = kLength,
                .fill = fill,
                .seed = seed,
                .whole_workgroup = !job_.draws()};
  for (uint64_t offset = 0; offset < 12 && !job_.draws(); offset += 4) {
    inputs.values[{"in.WorkgroupId", offset}] = {kI32, 0};
    inputs.values[{"in.NumWorkgroups", offset}] = {kI32, 1};
  }
  for (int lane = 0; lane < kFragments && job_.draws(); ++lane) {
    const auto [x, y] = pixel_of(lane);
    const std::array position = {x + 0.5, y + 0.5, 0.0, 1.0};
    for (uint64_t axis = 0; axis < position.size(); ++axis)
      inputs.values[{"in.FragCoord", 4 * axis, lane}] = {kF32, from_double(position[axis], 32)};
  }
  for (const auto& variable : shader_->variables()) {
    if (variable->storage == Storage::kSpec)
      inputs.values[{variable->space()}] = {variable->type.value, variable->default_value};
  }
  return inputs;
}

std::optional<Expectation> Launch::expect(const Inputs& inputs, const NarrowingMap& narrowing,
                                          const Shader* other) const {
  const Assumptions none;
  const Target target;
  const interp::Interface interface(*shader_, other);
  interp::World world(interface, none);
  world.reset(inputs);
  interp::Machine machine(*shader_, world, target);
  if (machine.run({.fuel = kFuel}).stop.ending != Ending::kFinished) return std::nullopt;
  const interp::AllowedChoices all{.algebraic = true,
                                   .precision = true,
                                   .denormals = 16 | 32 | 64,
                                   .reduction_order = true,
                                   .reconvergence = shader_->open_reconvergence,
                                   .vulkan_accuracy = true};
  if (machine.run({.fuel = kFuel, .allowed = all, .narrowing = &narrowing}).control.is_anything()) return std::nullopt;

  Expectation expected{inputs};
  for (const size_t size : sizes_) expected.memory.emplace_back(size);
  const auto cell_at = [&](const interp::Place& place, Type type) -> std::optional<Cell> {
    for (const Binding& binding : job_.bindings) {
      const Variable& variable = *variables_[binding.buffer];
      if (interface.space_of(*shader_, variable) != place.space) continue;
      Cell cell{interface.name_of(place), place.lane, binding.buffer, place.offset, type};
      if (!binding.is_output()) return cell.offset < sizes_[binding.buffer] ? std::optional(cell) : std::nullopt;
      if (place.offset / kLocationBytes != variable.location) continue;
      const auto [x, y] = pixel_of(place.lane);
      cell.offset = (uint64_t{(y * kFrameSide) + x} * kPixelBytes) + (place.offset % kLocationBytes);
      return cell;
    }
    return std::nullopt;
  };
  std::vector<interp::Written> writes;
  machine.collect_writes(writes);
  for (const interp::Written& written : writes) {
    std::optional<Cell> cell = cell_at(written.place, written.type);
    if (!cell) continue;
    cell->value = written.value;
    cell->is_undefined = written.value.undefined;
    expected.pins_something |= !cell->is_undefined && !cell->value.bound.is_anything();
    expected.writes.push_back(std::move(*cell));
  }
  // What a lane that is discarded would have written must still be 0.
  for (const int lane : interp::Each(job_.draws() ? machine.outcome().discarded : 0)) {
    for (const Variable* variable : variables_) {
      if (variable->storage != Storage::kOutput) continue;
      expected.writes.push_back(
          *cell_at({interface.space_of(*shader_, *variable), lane, variable->base_address()}, kI32));
    }
  }
  if (other != nullptr) interp::Machine(*other, world, target).run({.fuel = kFuel});
  for (const auto& [place, value] : world.reads()) {
    std::optional<Cell> cell = cell_at(place, value.type);
    if (!cell) continue;
    cell->value.bits = value.bits;
    cell->address = interface.address_of(place);
    put(expected.memory[cell->buffer], cell->offset, value);
    expected.reads.push_back(std::move(*cell));
  }
  expected.has_huge_floats = has_huge_floats(*shader_, expected.reads);
  return expected;
}

Expectation Launch::simplify(Expectation expected, const NarrowingMap& narrowing, const Shader* other,
                             const std::function<bool(const Expectation&)>& still_fails) const {
  constexpr int kMaxTries = 48;
  std::vector<Cell> kept = expected.reads;
  std::erase_if(kept, [](const Cell& cell) { return cell.value.bits == 0; });
  int tries = 0;
  for (size_t length = kept.size(); length > 0; length /= 2) {
    for (size_t first = 0; first < kept.size() && tries++ < kMaxTries;) {
      std::vector<Cell> fewer = kept;
      const auto start = fewer.begin() + static_cast<ptrdiff_t>(first);
      fewer.erase(start, start + static_cast<ptrdiff_t>(std::min(length, kept.size() - first)));
      Inputs plain = inputs(Fill::kZero, 0);
      for (const Cell& cell : fewer) plain.values[cell.address] = {cell.type, cell.value.bits};
      if (std::optional<Expectation> simpler = expect(plain, narrowing, other); simpler && still_fails(*simpler)) {
        expected = std::move(*simpler);
        kept = std::move(fewer);
      } else {
        first += length;
      }
    }
  }
  return expected;
}

std::vector<Disagreement> Launch::disagreements(const Expectation& expected, const Memory& actual) const {
  std::vector<Disagreement> found;
  Memory rest = actual;
  for (const Cell& cell : expected.writes) {
    const uint64_t bits = get(actual[cell.buffer], cell.offset, cell.type).bits;
    if (!agrees(cell, bits, expected.has_huge_floats)) found.push_back({cell, bits});
    put(rest[cell.buffer], cell.offset, get(expected.memory[cell.buffer], cell.offset, cell.type));
  }
  // An output that is not written is undefined.
  for (const Binding& binding : job_.bindings) {
    const Bytes& before = expected.memory[binding.buffer];
    const uint64_t offset = (std::ranges::mismatch(before, rest[binding.buffer]).in1 - before.begin()) / 4 * 4;
    if (binding.is_output() || offset == before.size()) continue;
    const Cell untouched{cat("the word at byte ", offset, " of binding ", binding.number),
                         kAllLanes,
                         binding.buffer,
                         offset,
                         kI32,
                         {get(before, offset, kI32).bits}};
    found.push_back({untouched, get(actual[binding.buffer], offset, kI32).bits});
  }
  return found;
}

}  // namespace lockstep::device
