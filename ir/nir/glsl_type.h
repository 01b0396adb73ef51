// The types of NIR's variables, as far as their printed names tell: "mat2x3", "Light[4][]", "usampler2DArray".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"
#include "ir/variable.h"

namespace lockstep::nir {

struct GlslType {
  enum class Base : uint8_t { kNumber, kStruct, kTexture, kSampler, kImage };

  Base base = Base::kStruct;
  std::string name;  // Without lengths, and without any explicit layout.
  std::vector<uint32_t>
      lengths;  // Of its arrays, the outermost first; 0 where it is not known. Then a matrix's columns.
  Type scalar;  // Of a number or a texel. A cooperative matrix is an i64 that stands for it.
  bool is_unsigned = false;
  int components = 1;
  bool is_matrix = false;

  Dimension dimension = Dimension::k2D;
  bool arrayed = false;
  bool multisampled = false;
  bool has_sampler = false;

  static GlslType parse(std::string_view text);

  bool is_opaque() const { return base != Base::kNumber && base != Base::kStruct; }
  bool is_vector() const { return base == Base::kNumber && lengths.empty(); }
  // Of an array, a matrix or a vector.
  uint32_t length() const { return lengths.empty() ? components : lengths[0]; }
  GlslType element() const;
  // The same for types that differ only in their layout.
  std::string key() const;
};

}  // namespace lockstep::nir
