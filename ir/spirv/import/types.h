// SPIR-V's types as the IR sees them. An SSA value of an aggregate type is the list of its leaves: the scalars and
// vectors within it, in order.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/foreign.h"
#include "ir/shader.h"
#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

// The leaf of a handle: see choices.h.
inline constexpr Type kHandleType = kI32.with_components(4);

class Types {
 public:
  // `specs` are the specialisation constants, by result id. Those that a size depends on get pinned.
  Types(const Module& module, const Shader& shader, const std::map<Id, Variable*>& specs)
      : module_(module), shader_(shader), specs_(specs) {}

  bool is_leaf(Id type) const;
  // An image, a sampler, both, or a logical pointer: these are resolved while importing. See choices.h for their leaf.
  bool is_handle(Id type) const;
  // A physical pointer, whose leaf is its address.
  bool is_address(Id type) const;
  // One that ir/foreign.h describes: an opaque one, or floats in a format of their own.
  bool is_opaque(Id type) const;
  bool is_encoded(Id type) const;
  bool is_matrix(Id type) const { return module_.def(type).code == Code::OpTypeCooperativeMatrixKHR; }
  // A ray query or a hit object, which has state but no value.
  bool is_object(Id type) const;
  Id without_arrays(Id type) const;
  Spelling spelling(Id type);
  Type leaf(Id type) const;
  bool is_unsigned(Id type) const;
  // The elements, columns, members or components.
  uint32_t part_count(Id type);
  Id part(Id type, uint64_t index) const;
  size_t leaf_count(Id type);
  // How many leaves come before that part.
  size_t leaves_before(Id type, uint32_t index);
  std::vector<Type> leaves(Id type);
  std::vector<Id> leaf_types(Id type);

  // With the offsets and strides that the module declares. Adds the formulas of specialised lengths to `variable`.
  DataType data_type(Id type, Variable& variable);
  // The default value of a constant that gives a size. `formula` becomes its postfix form, or stays empty if no
  // specialisation constant is involved.
  uint32_t size(Id constant, std::string& formula);
  // Whether an array with a specialised length has been taken apart into leaves.
  bool has_unrolled = false;

  // The decorations that ride along as attributes.
  std::vector<Attribute> attributes(Id id, uint32_t member = Module::kWhole) const;

 private:
  struct Walk {
    Variable& variable;
    uint32_t arrays = 0;
    size_t parts = 0;
  };
  struct MatrixLayout {
    uint32_t stride = 0;
    bool row_major = false;
  };

  size_t count_leaves(Id type, int depth);
  void add_leaves(Id type, std::vector<Id>& out);
  DataType convert(Id type, MatrixLayout layout, Walk& walk, int depth);
  DataType convert_field(Id type, uint32_t member, Walk& walk, int depth);
  void note_opaque(Id type, std::vector<Attribute>& attributes);
  uint32_t array_length(Id constant, std::string& formula);
  uint64_t evaluate(Id constant, std::string& formula);

  const Module& module_;
  const Shader& shader_;
  const std::map<Id, Variable*>& specs_;
  std::unordered_map<Id, size_t> leaf_counts_;
};

}  // namespace lockstep::spirv
