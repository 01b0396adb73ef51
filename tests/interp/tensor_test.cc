// Where tensor layouts and views put the elements of a matrix.
#include "ir/interp/machine/tensor.h"

#include <gtest/gtest.h>

#include <vector>

#include "support/strings.h"

namespace lockstep::interp {
namespace {

using Kind = TensorElement::Kind;
using Step = std::pair<std::string_view, std::vector<uint32_t>>;

Tensor make(std::string_view type, std::initializer_list<Step> steps) {
  Tensor tensor = create_tensor(parse_spelling(type).value()).value();
  for (const auto& [name, operands] : steps) tensor = change_tensor(tensor, name, operands).value();
  return tensor;
}

// The indices of a matrix of one row.
std::vector<uint32_t> row_of(const Tensor& layout, uint32_t columns, const Tensor* view = nullptr) {
  std::vector<uint32_t> indices;
  for (uint32_t column = 0; column < columns; ++column) {
    const TensorElement element = locate_in_tensor(layout, view, 0, column, columns, false);
    EXPECT_EQ(element.kind, Kind::kInMemory) << column;
    indices.push_back(element.index);
  }
  return indices;
}

TEST(Tensor, SlicesAddUpAndFollowTheStrides) {
  const Tensor layout = make("OpTypeTensorLayoutNV(2,0)", {{"OpTensorLayoutSetDimensionNV", {8, 8}},
                                                           {"OpTensorLayoutSetStrideNV", {10, 1}},
                                                           {"OpTensorLayoutSliceNV", {1, 4, 1, 4}},
                                                           {"OpTensorLayoutSliceNV", {2, 2, 0, 2}}});
  EXPECT_EQ(row_of(layout, 4), (std::vector<uint32_t>{31, 32, 41, 42}));
  EXPECT_FALSE(change_tensor(layout, "OpTensorLayoutSetStrideNV", std::array{7U, 1U}));
}

TEST(Tensor, StridesCountBlocksIfThoseAreSetFirst) {
  const Tensor layout = make("OpTypeTensorLayoutNV(2,0)",
                             {{"OpTensorLayoutSetBlockSizeNV", {1, 4}}, {"OpTensorLayoutSetDimensionNV", {3, 10}}});
  const TensorElement element = locate_in_tensor(layout, nullptr, 2, 7, 10, false);
  EXPECT_EQ(element.index, 7U);
  EXPECT_EQ(element.block, (Tensor::Coordinates{2, 1}));
  EXPECT_EQ(element.in_block, (Tensor::Coordinates{0, 3}));
  EXPECT_EQ(locate_in_tensor(layout, nullptr, 2, 7, 10, true).kind, Kind::kUnspecified);
}

TEST(Tensor, EachClampModeHasItsOwnBorder) {
  const auto overhanging = [](int mode) {
    return make(cat("OpTypeTensorLayoutNV(1,", mode, ')'),
                {{"OpTensorLayoutSetDimensionNV", {3}}, {"OpTensorLayoutSliceNV", {0U - 2, 7}}});
  };
  EXPECT_EQ(locate_in_tensor(overhanging(0), nullptr, 0, 0, 7, false).kind, Kind::kOutOfBounds);
  EXPECT_EQ(locate_in_tensor(overhanging(1), nullptr, 0, 0, 7, false).kind, Kind::kClamped);
  EXPECT_EQ(row_of(overhanging(2), 7), (std::vector<uint32_t>{0, 0, 0, 1, 2, 2, 2}));
  EXPECT_EQ(row_of(overhanging(3), 7), (std::vector<uint32_t>{1, 2, 0, 1, 2, 0, 1}));
  EXPECT_EQ(row_of(overhanging(4), 7), (std::vector<uint32_t>{2, 1, 0, 1, 2, 1, 0}));
  EXPECT_EQ(locate_in_tensor(overhanging(3), nullptr, 0, 0, 7, true).kind, Kind::kClamped);
}

TEST(Tensor, AViewPermutesReshapesAndClips) {
  const Tensor layout = make("OpTypeTensorLayoutNV(2,0)", {{"OpTensorLayoutSetDimensionNV", {2, 3}}});
  const Tensor transposed = make("OpTypeTensorViewNV(2,false,1,0)", {});
  EXPECT_EQ(row_of(layout, 6, &transposed), (std::vector<uint32_t>{0, 3, 1, 4, 2, 5}));
  const Tensor reshaped = make("OpTypeTensorViewNV(2,true,1,0)", {{"OpTensorViewSetDimensionNV", {3, 2}}});
  EXPECT_EQ(row_of(layout, 6, &reshaped), (std::vector<uint32_t>{0, 2, 4, 1, 3, 5}));
  const Tensor clipped = make("OpTypeTensorViewNV(2,false,0,1)", {{"OpTensorViewSetClipNV", {1, 2, 1, 3}}});
  EXPECT_EQ(locate_in_tensor(layout, &clipped, 0, 1, 8, false).kind, Kind::kClipped);
  EXPECT_EQ(locate_in_tensor(layout, &clipped, 2, 2, 8, false).index, 4U);
}

}  // namespace
}  // namespace lockstep::interp
