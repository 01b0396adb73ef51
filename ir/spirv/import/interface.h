// The module's variables and specialisation constants as IR variables.
#pragma once

#include <map>
#include <string>
#include <unordered_set>

#include "ir/shader.h"
#include "ir/spirv/import/module.h"
#include "ir/spirv/import/types.h"

namespace lockstep::spirv {

class Interface {
 public:
  // Declares the specialisation constants, the shared memory, and what the entry point exchanges with the outside.
  Interface(const Module& module, const Inst& entry, Shader& shader);

  Types& types() { return types_; }
  // Whether the module has any RelaxedPrecision, so that everything is declared either mediump or highp.
  bool has_precisions() const { return has_precisions_; }
  // Null if that constant has no SpecId.
  Variable* spec(Id constant) const;
  // A global OpVariable, or one member of a block of built-ins. Declared when first asked for.
  Variable* global(Id id, uint32_t member = Module::kWhole);
  bool is_builtin_block(Id id) const;
  // False for an input or output of another entry point.
  bool is_own(Id id) const;
  // A new local. `source` is the instruction that gives its name and precision.
  Variable* local(Id type, Id source);
  Variable* frag_coord();
  // A view of device memory; and one of a variable's bytes as an array of scalars, after any descriptor's index.
  Variable* memory_view(Type type, bool is_coherent, bool is_volatile);
  Variable* byte_view(const Variable& whole, Type scalar, bool is_coherent, bool is_volatile);
  // The outgoing payload of that storage class, at that location if one is given. Null if there is none.
  Variable* find_payload(StorageClass storage, std::optional<uint32_t> location = std::nullopt);
  // The type that a variable is declared with.
  Id pointee(Id id) const;
  // Drops the shared memory that nothing uses, and makes names unique.
  void finish();

 private:
  void declare_spec(const Inst& constant);
  void read_workgroup_size(const Inst& entry);
  Variable describe(Id id, uint32_t member);
  void describe_varying(Id id, Id type, Variable& variable) const;
  void describe_buffer(Id id, Id block, Variable& variable) const;
  void describe_handle(Id type, Variable& variable) const;
  bool is_read_only(Id id) const;
  Storage storage_of(Id id) const;
  void locate_fields(Id id, Id type, Variable& variable) const;
  Variable* view(Variable variable, bool is_coherent);
  Id without_arrays(Id type) const { return types_.without_arrays(type); }
  Precision precision_of(Id id, uint32_t member = Module::kWhole) const;

  const Module& module_;
  Shader& shader_;
  bool has_precisions_;
  std::unordered_set<Id> listed_;
  std::map<Id, Variable*> specs_;
  Types types_;
  std::map<std::pair<Id, uint32_t>, Variable*> globals_;
  std::unordered_set<uint64_t> written_bindings_;
  std::map<std::string, Variable*> views_;
};

// The opcode that a built-in variable stands for, if any.
std::optional<Op> lane_op(const Module& module, Id variable);

}  // namespace lockstep::spirv
