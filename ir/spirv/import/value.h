// What a SPIR-V id stands for while a module is imported.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

using Leaves = std::vector<Operand>;

// What the members on the way to an address have said of it.
struct Qualifiers {
  uint32_t matrix_stride = 0;
  bool row_major = false;
  bool is_coherent = false;
  bool is_volatile = false;
  bool read_only = false;
  bool write_only = false;
  bool operator==(const Qualifiers&) const = default;
};

// With every call inlined, a logical pointer is a known variable and a list of indices. So is an image or a sampler.
struct Pointer {
  Id root = 0;
  Variable* variable = nullptr;  // Null for a built-in that is an opcode, a whole block of built-ins, and an address.
  std::vector<Operand> indices;
  Id pointee = 0;
  bool non_uniform = false;          // This very id has NonUniform, which is what Vulkan asks of an operand.
  bool non_uniform_index = false;    // Some id on the way to it has.
  bool relaxed = false;              // It came through a parameter or a member with RelaxedPrecision.
  uint32_t member = Module::kWhole;  // Of the block of built-ins that `variable` comes from.

  // An i64: a device address, or else an offset in bytes into `variable`, whose only index is then its descriptor's.
  Operand address = {};
  Qualifiers qualifiers = {};

  Operand element = {};  // Which of the lane's part of the cooperative matrix `pointee` it points to.
  uint32_t object = 0;   // Tells apart ray queries and hit objects.

  bool is_by_bytes() const { return address.def != nullptr; }
  uint16_t flags() const { return non_uniform ? kNonUniform : (non_uniform_index ? kNonUniformIndex : 0); }
};

struct Value {
  Leaves leaves;
  Pointer pointer;
  Pointer sampler;  // Of an OpSampledImage.
  Pointer held;     // A local that holds it in place of leaves, if it is copied in loops.
};

// The memory operands of one access.
struct MemoryOperands {
  uint16_t flags = 0;
  uint8_t scope = 0;
  uint32_t alignment = 0;
  bool is_volatile = false;
};

}  // namespace lockstep::spirv
