// What the prints that are read together have shown of their variables. The text gives a struct's members only where
// they are used, and no offsets, so each print is read again until none adds anything. Both then have one layout.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "ir/nir/glsl_type.h"
#include "ir/variable.h"

namespace lockstep::nir {

// A type, with those members of its struct that are known.
struct Shape {
  std::string name;
  GlslType type;
  std::map<std::string, Shape> fields = {};

  // The same fields in the order of the layout, where an array without a length is last.
  std::vector<const Shape*> in_order() const;
  DataType data_type() const;
};

// The inputs or outputs that share addresses.
struct VaryingSpace {
  bool is_output = false;
  std::string builtin = {};  // Empty for those that go by location.
  bool is_of_patch = false;
  bool is_second = false;  // The second source of dual-source blending.
  auto operator<=>(const VaryingSpace&) const = default;
};

// One component of an input or an output, of at most 32 bits.
struct VaryingCell {
  Type type;
  std::string name = {};
  std::string interpolation = {};  // Of a fragment shader's input, as in "smooth.centroid".
  uint32_t vertices = 0;           // How many vertices or primitives have one, or 0.
  bool is_per_primitive = false;
  bool is_unsigned = false;
  bool operator==(const VaryingCell&) const = default;
};

class Layouts {
 public:
  using Cells = std::map<uint32_t, VaryingCell>;

  Shape& root(const std::string& key, const GlslType& type);
  Shape& field(Shape& of, const std::string& name, const GlslType& type);
  // The cell as it was first seen.
  const VaryingCell& cell(const VaryingSpace& space, uint32_t address, const VaryingCell& seen);
  const std::map<VaryingSpace, Cells>& varyings() const { return varyings_; }
  // A descriptor set that no real resource has, for one whose own is lost or that has none.
  uint32_t invented_set(const std::string& key);

  void note(const std::string& fact) { has_grown_ |= facts_.insert(fact).second; }
  bool knows(const std::string& fact) const { return facts_.contains(fact); }

  // Whether anything was added since the last call.
  bool take_growth() { return std::exchange(has_grown_, false); }

 private:
  std::map<std::string, Shape> roots_;
  std::map<VaryingSpace, Cells> varyings_;
  std::map<std::string, uint32_t> sets_;
  std::set<std::string> facts_;
  bool has_grown_ = false;
};

}  // namespace lockstep::nir
