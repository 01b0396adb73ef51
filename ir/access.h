// Where in its variable a memory instruction lands.
//
// Its leading sources are i32 scalars that walk down the variable's type: one for each array, matrix or struct (a
// constant), and optionally one for a vector's component. They end at a scalar or a vector. An index beyond its bound
// is undefined behaviour. An image instead always takes kImageIndices: descriptor, x, y, z and sample, where unused
// ones are 0 and the layer follows the last coordinate. `memory` takes one i64, the address, as a step of stride 1.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/instr.h"
#include "ir/variable.h"
#include "support/result.h"

namespace lockstep {

inline constexpr size_t kImageIndices = 5;
// An array of this length, with a stride of 1, has a scalar at every byte offset. No index is out of its bounds, and
// each is taken to be a multiple of the scalar's size.
inline constexpr uint32_t kEveryOffset = UINT32_MAX;
// No buffer lies below this address, so that an access through a null pointer is undefined behaviour.
inline constexpr uint64_t kFirstAddress = 4096;

struct Access {
  // An index that is not a constant within a declared bound.
  struct Step {
    uint32_t source;
    uint64_t stride;
    uint32_t length;  // 0 where it is known only at run time: that is always the outermost array of its buffer.
  };

  uint64_t offset = 0;  // From the start of Variable::space(), with every step at 0.
  SmallVector<Step, 2> steps;
  Type type;  // Of what it reaches. For array_length, i32.
  uint64_t component_stride = 0;
  Precision precision = Precision::kNone;
  bool is_unsigned = false;
};

// How many of a memory instruction's sources are indices. Its values follow them.
size_t index_count(const Instr& instr);
// Fails if the indices do not fit the variable. For an image, only the type and precision are set.
Result<Access> resolve_access(const Instr& instr);
// The same, were its variable laid out like this one.
Result<Access> resolve_access(const Instr& instr, const Variable& variable);

// Whether it may change what its variable holds.
bool may_write(const Instr& access);

// Whether that source picks an array's element, and not a field, a column or a component.
bool picks_element(const Instr& instr, uint32_t source);

// One scalar of a variable.
struct Cell {
  uint64_t address;
  Type type;
  std::string path;  // As in "color.y" or "lights[2].range".
  bool is_unsigned = false;
  std::vector<Attribute> attributes;  // Those of its variable, and of the fields around it.
};
// More than any pipeline has inputs or outputs.
inline constexpr size_t kMaxInterfaceCells = 4096;
// The scalars of a variable, up to `limit` of them. An array without a declared length gives none, and one with
// an element for each vertex only those of the first.
std::vector<Cell> cells_of(const Variable& variable, size_t limit);

// The type of one descriptor of an array, or else of the whole variable.
const DataType& element_of(const Variable& variable);

// Where a buffer's array without a declared length starts, and how far apart its elements are.
struct RunTimeArray {
  uint64_t offset = 0;
  uint64_t stride = 0;
  bool operator==(const RunTimeArray&) const = default;
};
std::optional<RunTimeArray> run_time_array(const Variable& buffer);

// How many coordinates address a texture: without its layer; with it; and for a storage image, where a cube is layers.
int axis_count(const Variable& image);
int coordinate_count(const Variable& image);
int texel_coordinate_count(const Variable& image);
// Vulkan demands that such an input of a fragment shader be Flat, so no attribute says so.
bool is_always_flat(const DataType& type);

}  // namespace lockstep
