#include "ir/variable.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "ir/attributes.h"
#include "support/strings.h"

namespace lockstep {
namespace {

struct Extent {
  uint64_t size;
  uint64_t alignment;
};

uint64_t align_up(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

Extent place_value(DataType& type, bool by_location) {
  const uint64_t count = std::max<uint64_t>(type.value.components, 1);
  type.stride = std::max(type.value.scalar_bytes(), by_location ? 4 : 1);
  if (by_location) return {align_up(type.stride * count, kLocationBytes), kLocationBytes};
  return {type.stride * count, type.stride * (count == 3 ? 4 : count)};
}

Extent place(DataType& type, bool by_location) {
  if (type.shape == DataType::Shape::kValue) return place_value(type, by_location);
  if (type.shape != DataType::Shape::kStruct) {
    const Extent element = place(type.parts[0], by_location);
    if (type.stride == kDescriptorStride || (by_location && type.stride == kVertexStride)) return element;
    type.stride = align_up(element.size, element.alignment);
    return {type.stride * type.length, element.alignment};
  }
  Extent whole{0, 1};
  for (DataType& field : type.parts) {
    const Extent extent = place(field, by_location);
    field.offset = static_cast<uint32_t>(align_up(whole.size, extent.alignment));
    whole = {field.offset + extent.size, std::max(whole.alignment, extent.alignment)};
  }
  return {align_up(whole.size, whole.alignment), whole.alignment};
}

bool is_uniform_builtin(std::string_view name) {
  constexpr std::array<std::string_view, 6> kUniform = {"WorkgroupId", "NumWorkgroups", "WorkgroupSize",
                                                        "SubgroupId",  kTaskPayload,    "NumSubgroups"};
  return std::ranges::find(kUniform, name) != kUniform.end();
}

}  // namespace

DataType DataType::of(Type value) { return {.value = value, .stride = static_cast<uint64_t>(value.scalar_bytes())}; }

DataType DataType::array(DataType element, uint32_t length) {
  return {.shape = Shape::kArray, .length = length, .parts = {std::move(element)}};
}

DataType DataType::matrix(Type column, uint32_t columns) {
  return {.shape = Shape::kMatrix, .length = columns, .parts = {of(column)}};
}

DataType DataType::structure(std::vector<DataType> fields) {
  return {.shape = Shape::kStruct, .parts = std::move(fields)};
}

bool Variable::is_writable() const {
  return storage == Storage::kOutput || storage == Storage::kLocal || storage == Storage::kBuffer ||
         storage == Storage::kShared || storage == Storage::kImage || storage == Storage::kGroupOutput ||
         storage == Storage::kPayload || storage == Storage::kMemory;
}

bool Variable::is_stage_data() const {
  return storage == Storage::kPayload || builtin == kTaskPayload || builtin == kShaderRecord ||
         builtin == kHitAttribute;
}

bool Variable::is_uniform() const {
  return storage == Storage::kInput ? is_uniform_builtin(builtin) : !is_writable() && !is_volatile;
}

std::string Variable::space() const {
  // A patch's locations are apart from its vertices'.
  const bool is_of_patch = is_varying() && builtin.empty() && has_attribute(attributes, "Patch");
  switch (storage) {
    case Storage::kInput:
      if (is_of_patch) return "in.patch";
      return builtin.empty() ? "in" : cat("in.", builtin);
    case Storage::kPayload:
      return is_incoming_payload() ? "payload" : cat("payload.", id);
    case Storage::kMemory:
      return "memory";
    case Storage::kOutput:
    case Storage::kGroupOutput:
      if (is_of_patch) return "out.patch";
      // The second source of dual-source blending shares its location with the first.
      if (std::ranges::count(attributes, Attribute{"Index", "1"}) != 0) return "out.second";
      return builtin.empty() ? "out" : cat("out.", builtin);
    case Storage::kLocal:
      return cat("local.", id);
    case Storage::kShared:
      return cat(zeroed ? "zeroed." : "shared.", aliased ? "blocks" : cat(id));
    case Storage::kPush:
      return "push";
    case Storage::kSpec:
      return cat("spec.", location);
    case Storage::kUniform:
    case Storage::kBuffer:
      return cat("buffer.", set, '.', binding);
    case Storage::kTexture:
      return cat("texture.", set, '.', binding);
    case Storage::kSampler:
      return cat("sampler.", set, '.', binding);
    case Storage::kImage:
      return cat("image.", set, '.', binding);
  }
  std::unreachable();
}

uint64_t Variable::base_address() const {
  const bool located = is_varying() && builtin.empty();
  return located ? (uint64_t{location} * kLocationBytes) + (uint64_t{component} * 4) : 0;
}

uint64_t lay_out(DataType& type, Storage storage) {
  return place(type, storage == Storage::kInput || storage == Storage::kOutput || storage == Storage::kGroupOutput)
      .size;
}

}  // namespace lockstep
