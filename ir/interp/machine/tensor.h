// The tensor layouts and views of SPV_NV_tensor_addressing, and where SPV_NV_cooperative_matrix2 ("Tensor Layout and
// View") has them put each element of a matrix. All arithmetic wraps at 32 bits, as it does there.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ir/foreign.h"

namespace lockstep::interp {

// A layout or a view.
struct Tensor {
  enum class Clamp : uint8_t { kUndefined, kConstant, kToEdge, kRepeat, kMirror };
  using Coordinates = std::array<uint32_t, 5>;

  size_t rank = 0;
  Coordinates dimensions = {};
  Coordinates strides = {};

  // Of a layout.
  Coordinates block = {1, 1, 1, 1, 1};
  Coordinates offsets = {};
  Coordinates spans = {};
  Clamp clamp = Clamp::kUndefined;
  uint32_t clamp_value = 0;

  // Of a view.
  bool has_dimensions = false;
  Coordinates permutation = {};
  std::array<uint32_t, 4> clip = {0, UINT32_MAX, 0, UINT32_MAX};  // The first row and how many; then the columns.
};

bool is_tensor_type(const Spelling& type);
// These give nothing for what the extension does not allow.
std::optional<Tensor> create_tensor(const Spelling& type);
std::optional<Tensor> change_tensor(Tensor tensor, std::string_view instruction, std::span<const uint32_t> operands);

struct TensorElement {
  enum class Kind : uint8_t {
    kInMemory,
    kClipped,      // A load keeps what the matrix held, and a store skips it.
    kClamped,      // A load gives the clamp value, and a store skips it.
    kOutOfBounds,  // Undefined behaviour.
    kUnspecified,
  };

  Kind kind = Kind::kInMemory;
  uint32_t index = 0;  // Of its block, or of itself where there are none.
  Tensor::Coordinates block = {};
  Tensor::Coordinates in_block = {};
};

// Of the element at `row` and `column` in a matrix of `columns`. `view` may be null.
TensorElement locate_in_tensor(const Tensor& layout, const Tensor* view, uint32_t row, uint32_t column,
                               uint32_t columns, bool stores);

}  // namespace lockstep::interp
