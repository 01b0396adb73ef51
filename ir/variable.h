// Variables: the shader's interface, its memory and its textures. Only they hold arrays, structs and matrices.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace lockstep {

// A fact that Lockstep carries from input to output without interpreting it, such as an interpolation qualifier.
struct Attribute {
  std::string name;
  std::string value;
  bool operator==(const Attribute&) const = default;
};

// Each element of a descriptor array is given this much address space.
inline constexpr uint64_t kDescriptorStride = uint64_t{1} << 40;
// The bound of a descriptor array that declares none.
inline constexpr uint32_t kMaxDescriptors = 1U << 20;
// An input or output that has an element for each vertex or primitive gives each this much.
inline constexpr uint64_t kVertexStride = uint64_t{1} << 24;
// Each input or output location is given this much address space, and each component of it a quarter.
inline constexpr uint32_t kLocationBytes = 16;

// The type and layout of a variable, or of a part of one.
struct DataType {
  enum class Shape : uint8_t { kValue, kArray, kMatrix, kStruct };

  Shape shape = Shape::kValue;
  Type value;                   // kValue: a scalar or vector. For a texture or image, its texel.
  bool is_unsigned = false;     // kValue: how an integer was declared.
  uint32_t length = 0;          // Elements or columns. 0 for an array whose length is known only at run time.
  uint64_t stride = 0;          // Bytes between elements, columns, or the components of a vector.
  std::vector<DataType> parts;  // The one element or column type, or the fields.

  // As a field of a struct:
  std::string name;
  uint32_t offset = 0;
  Precision precision = Precision::kNone;  // kNone: that of the enclosing field or variable.
  std::vector<Attribute> attributes;

  static DataType of(Type value);
  static DataType array(DataType element, uint32_t length);
  static DataType matrix(Type column, uint32_t columns);
  static DataType structure(std::vector<DataType> fields);
  bool operator==(const DataType&) const = default;
};

enum class Storage : uint8_t {
  kInput,    // Per lane, read-only.
  kOutput,   // Per lane, observable, undefined until written.
  kLocal,    // Per lane, undefined until written; lives for the whole run.
  kUniform,  // A read-only buffer.
  kPush,     // Push constants.
  kSpec,     // A specialisation constant: a uniform scalar.
  kBuffer,   // Shared by all lanes, observable.
  kShared,   // Shared by the workgroup.
  kTexture,  // Read by sampler messages, with or without a sampler of its own.
  kSampler,
  kImage,  // Read and written by texel, observable.

  kGroupOutput,  // Shared by the workgroup or the patch, observable, undefined until written.
  kPayload,      // Per lane, and handed to other shaders. An incoming one has the caller's contents and is observable.
  kMemory,       // A scalar or vector at any device address. All of these are views of one memory.
};

// In place of a built-in's name, the storage class of data that one stage hands whole to another.
inline constexpr std::string_view kTaskPayload = "TaskPayloadWorkgroupEXT";
inline constexpr std::string_view kShaderRecord = "ShaderRecordBufferKHR";
inline constexpr std::string_view kHitAttribute = "HitAttributeKHR";
inline constexpr std::string_view kRayPayload = "RayPayloadKHR";
inline constexpr std::string_view kCallableData = "CallableDataKHR";
inline constexpr std::string_view kIncomingRayPayload = "IncomingRayPayloadKHR";
inline constexpr std::string_view kIncomingCallableData = "IncomingCallableDataKHR";

enum class Dimension : uint8_t { k1D, k2D, k3D, kCube, kRect, kBuffer, kSubpass };
constexpr bool may_have_levels(Dimension dimension) {
  return dimension != Dimension::kRect && dimension != Dimension::kBuffer && dimension != Dimension::kSubpass;
}

struct Variable {
  uint32_t id = 0;  // Its index in Shader::variables().
  std::string name;
  Storage storage = Storage::kLocal;
  DataType type;  // A descriptor array is an array with kDescriptorStride.
  Precision precision = Precision::kNone;

  // Its place in the interface, by which two shaders' variables are matched.
  std::string builtin;    // Input or output: SPIR-V's name for it, such as "Position". Otherwise:
  uint32_t location = 0;  // Input or output; the id of a specialisation constant.
  uint32_t component = 0;
  uint32_t set = 0;
  uint32_t binding = 0;

  bool aliased = false;      // A buffer may overlap `memory` and other aliased ones. Shared ones all start together.
  bool is_volatile = false;  // Each access is an effect.

  uint64_t default_value = 0;  // kSpec.
  bool pinned = false;         // kSpec: fixed at its default, because an array's size depends on it.

  Dimension dimension = Dimension::k2D;  // kTexture and kImage.
  bool arrayed = false;
  bool multisampled = false;

  std::vector<Attribute> attributes;

  bool zeroed = false;  // kShared: it starts as 0.

  bool is_varying() const {
    return storage == Storage::kInput || storage == Storage::kOutput || storage == Storage::kGroupOutput;
  }
  bool is_per_vertex() const {
    return is_varying() && type.shape == DataType::Shape::kArray && type.stride == kVertexStride;
  }
  // Its `builtin` is one of the storage classes above.
  bool is_stage_data() const;
  bool is_incoming_payload() const { return builtin == kIncomingRayPayload || builtin == kIncomingCallableData; }
  // It may be the same bytes as a variable of another space.
  bool may_overlap() const { return storage == Storage::kMemory || (aliased && storage != Storage::kShared); }
  bool is_descriptor_array() const { return type.shape == DataType::Shape::kArray && type.stride == kDescriptorStride; }
  bool is_writable() const;
  // Whether every lane of a subgroup reads the same value at the same address, for the whole run.
  bool is_uniform() const;
  // Names the address space that holds it: "in", "out", "in.FragCoord", "buffer.0.1", "push", "spec.3", "local.2".
  // Variables of two shaders are the same where space and address agree. Locals and shared memory go by id.
  std::string space() const;
  // Its first address within that space.
  uint64_t base_address() const;
};

// Gives `type` the default offsets and strides for `storage`: by location for inputs and outputs, std430 otherwise.
// An array that has kDescriptorStride or kVertexStride keeps it. Returns the size in bytes.
uint64_t lay_out(DataType& type, Storage storage);

}  // namespace lockstep
