// Declares a shader's variables, with their types, layouts and decorations.
#pragma once

#include <map>
#include <vector>

#include "ir/foreign.h"
#include "ir/shader.h"
#include "ir/spirv/export/writer.h"

namespace lockstep::spirv {

struct Declared {
  Id id = 0;
  Id pointer_type = 0;
  StorageClass storage = StorageClass::Private;
  const Function* owner = nullptr;     // Of a Function variable, which its function still has to declare.
  Id element = 0;                      // Its type, less any array of descriptors or vertices.
  Id image = 0;                        // The OpTypeImage in that.
  bool is_wrapped = false;             // It is the only member of a block that the IR does not have.
  bool is_decorated_volatile = false;  // Otherwise each volatile access says so itself.
  bool holds_bools = false;            // Otherwise a bool is stored as a 32-bit integer.
};

class Variables {
 public:
  Variables(const Shader& shader, Writer& writer);

  const Declared& operator[](const Variable* variable) const { return declared_[variable->id]; }
  std::span<const Declared> all() const { return declared_; }
  // The input variable of a lane opcode.
  Id lane_builtin(Op op, Type type);
  // The constant that a formula of Types::size() stands for.
  Id size(std::string_view formula);
  // A type or a constant of ir/foreign.h.
  Id foreign_type(const Spelling& type);
  // A Private variable of that type, the same one for the same number.
  Id scratch(Id type, uint32_t number);
  // What OpEntryPoint lists.
  const Words& interface() const { return interface_; }

 private:
  struct Walk {
    const Variable& variable;
    bool holds_bools;
    bool has_layout;
    uint32_t arrays = 0;
    const std::string* foreign = find_attribute(variable.attributes, kForeignAttribute);  // Of the innermost field.
  };

  void declare_spec(const Variable& variable);
  void declare(const Variable& variable, const Function* owner);
  void declare_memory(const Variable& variable);
  StorageClass storage_of(const Variable& variable, const Function* owner);
  void decorate(const Variable& variable, Id id);
  Id length_of(const DataType& array, Walk& walk);
  Id array_of(Id element, Id length, uint64_t stride);
  Id convert(const DataType& type, Walk& walk);
  Id convert_value(const DataType& type, const Walk& walk);
  Id convert_struct(const DataType& type, Walk& walk);
  Id convert_block(const DataType& type, Walk& walk, Declared& declared);
  Id convert_handle(const DataType& texel, const Variable& variable, Declared& declared);
  void decorate_field(Id id, uint32_t member, const DataType& field, const Walk& walk);
  void locate_fields(const Variable& variable, const Declared& declared);
  bool may_relax(const Variable& variable) const;
  bool needs_flat(const Variable& variable, const DataType& type, std::span<const Attribute> attributes) const;

  const Shader& shader_;
  Writer& w_;
  std::vector<Declared> declared_;
  std::map<Op, Id> lane_builtins_;
  std::map<std::pair<Id, uint32_t>, Id> scratch_;
  Words interface_;
};

inline bool is_signed(const DataType& type) { return type.value.is_int() && !type.is_unsigned; }

}  // namespace lockstep::spirv
