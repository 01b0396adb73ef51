#include "ir/interp/machine/tensor.h"

#include <algorithm>

namespace lockstep::interp {
namespace {

using Coordinates = Tensor::Coordinates;
using Kind = TensorElement::Kind;

constexpr std::string_view kLayoutType = "OpTypeTensorLayoutNV";
constexpr std::string_view kViewType = "OpTypeTensorViewNV";

uint32_t blocks_along(const Tensor& tensor, size_t axis) {
  return (uint64_t{tensor.dimensions[axis]} + tensor.block[axis] - 1) / tensor.block[axis];
}

bool has_zero(const Coordinates& sizes, size_t rank) { return std::ranges::contains(std::span(sizes).first(rank), 0U); }

// The index within the layout's spans that the view gives for its own `index`.
std::optional<uint32_t> through_view(const Tensor& layout, const Tensor& view, uint32_t index) {
  const Coordinates& sizes = view.has_dimensions ? view.dimensions : layout.spans;
  if (has_zero(sizes, view.rank) || (!view.has_dimensions && view.rank != layout.rank)) return std::nullopt;
  Coordinates strides = view.strides;
  for (size_t axis = view.rank; !view.has_dimensions && axis-- > 0;)
    strides[axis] = axis + 1 == view.rank ? 1 : strides[axis + 1] * sizes[axis + 1];
  uint32_t result = 0;
  for (size_t place = view.rank; place-- > 0;) {
    const uint32_t axis = view.permutation[place];
    result += index % sizes[axis] * strides[axis];
    index /= sizes[axis];
  }
  return result;
}

// A coordinate that lies outside `size`, brought within it.
std::optional<int64_t> wrap(Tensor::Clamp clamp, int64_t at, int64_t size) {
  const int64_t period = clamp == Tensor::Clamp::kMirror ? (2 * size) - 2 : size;
  if (period <= 0 || period > INT32_MAX) return std::nullopt;
  if (clamp == Tensor::Clamp::kToEdge) return std::clamp<int64_t>(at, 0, size - 1);
  const int64_t rest = ((at % period) + period) % period;
  return rest < size ? rest : period - rest;
}

}  // namespace

bool is_tensor_type(const Spelling& type) { return type.head == kLayoutType || type.head == kViewType; }

std::optional<Tensor> create_tensor(const Spelling& type) {
  if (!is_tensor_type(type) || type.parts.size() < 2) return std::nullopt;
  Tensor tensor{.rank = type.parts[0].number()};
  if (tensor.rank == 0 || tensor.rank > tensor.spans.size()) return std::nullopt;
  if (type.head == kLayoutType) {
    if (type.parts[1].number() > static_cast<uint32_t>(Tensor::Clamp::kMirror)) return std::nullopt;
    tensor.clamp = static_cast<Tensor::Clamp>(type.parts[1].number());
    return tensor;
  }
  if (type.parts.size() != 2 + tensor.rank || (type.parts[1].head != "true" && type.parts[1].head != "false"))
    return std::nullopt;
  tensor.has_dimensions = type.parts[1].head == "true";
  for (size_t place = 0; place < tensor.rank; ++place) {
    tensor.permutation[place] = type.parts[2 + place].number();
    if (tensor.permutation[place] >= tensor.rank) return std::nullopt;
  }
  return tensor;
}

std::optional<Tensor> change_tensor(Tensor tensor, std::string_view instruction, std::span<const uint32_t> operands) {
  const size_t rank = tensor.rank;
  const auto is = [&](std::string_view ending, size_t count) {
    return instruction.ends_with(ending) && operands.size() == count;
  };
  if (is("SetBlockSizeNV", rank) && !std::ranges::contains(operands, 0U)) {
    std::ranges::copy(operands, tensor.block.begin());
  } else if (is("SetDimensionNV", rank)) {
    std::ranges::copy(operands, tensor.dimensions.begin());
    tensor.spans = tensor.dimensions;
    tensor.offsets = {};
    for (size_t axis = rank; axis-- > 0;)
      tensor.strides[axis] = axis + 1 == rank ? 1 : tensor.strides[axis + 1] * blocks_along(tensor, axis + 1);
  } else if (is("SetStrideNV", rank)) {
    std::ranges::copy(operands, tensor.strides.begin());
    for (size_t axis = 1; axis < rank && instruction.contains("Layout"); ++axis) {
      if (operands[axis - 1] < uint64_t{operands[axis]} * blocks_along(tensor, axis)) return std::nullopt;
    }
  } else if (is("SliceNV", 2 * rank)) {
    for (size_t axis = 0; axis < rank; ++axis) {
      tensor.offsets[axis] += operands[2 * axis];
      tensor.spans[axis] = operands[(2 * axis) + 1];
    }
  } else if (is("SetClampValueNV", 1)) {
    tensor.clamp_value = operands[0];
  } else if (is("SetClipNV", tensor.clip.size())) {
    std::ranges::copy(operands, tensor.clip.begin());
  } else {
    return std::nullopt;
  }
  return tensor;
}

TensorElement locate_in_tensor(const Tensor& layout, const Tensor* view, uint32_t row, uint32_t column,
                               uint32_t columns, bool stores) {
  std::optional<uint32_t> index = (row * columns) + column;
  if (view != nullptr) {
    const auto [top, height, left, width] = view->clip;
    if (row < top || row >= top + height || column < left || column >= left + width) return {Kind::kClipped};
    index = through_view(layout, *view, ((row - top) * std::min(columns, width)) + (column - left));
  }
  const bool has_blocks = std::ranges::any_of(layout.block, [](uint32_t size) { return size > 1; });
  if (!index || has_zero(layout.spans, layout.rank) || (stores && has_blocks)) return {Kind::kUnspecified};

  TensorElement element;
  for (size_t axis = layout.rank; axis-- > 0; *index /= layout.spans[axis]) {
    std::optional<int64_t> at = static_cast<int32_t>((*index % layout.spans[axis]) + layout.offsets[axis]);
    if (*at < 0 || *at >= layout.dimensions[axis]) {
      if (layout.clamp == Tensor::Clamp::kUndefined) return {Kind::kOutOfBounds};
      if (layout.clamp == Tensor::Clamp::kConstant || stores) return {Kind::kClamped};
      at = wrap(layout.clamp, *at, layout.dimensions[axis]);
      if (!at) return {Kind::kUnspecified};
    }
    element.block[axis] = *at / layout.block[axis];
    element.in_block[axis] = *at % layout.block[axis];
    element.index += element.block[axis] * layout.strides[axis];
  }
  return element;
}

}  // namespace lockstep::interp
