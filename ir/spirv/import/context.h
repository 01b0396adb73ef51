// What translating one instruction needs: the values so far, and a cursor that gives each new IR instruction the float
// flags, precision and location of the SPIR-V instruction that it comes from.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/builder.h"
#include "ir/spirv/import/features.h"
#include "ir/spirv/import/interface.h"
#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

using Leaves = std::vector<Operand>;

// With every call inlined, a pointer is a known variable and a list of indices. So is an image or a sampler.
struct Pointer {
  Id root = 0;
  Variable* variable = nullptr;  // Null for a built-in that is an opcode, and for a whole block of built-ins.
  std::vector<Operand> indices;
  Id pointee = 0;
  bool non_uniform = false;

  uint16_t flags() const { return non_uniform ? kNonUniform : 0; }
  bool operator==(const Pointer&) const = default;
};

struct Value {
  Leaves leaves;
  Pointer pointer;
  Pointer sampler;  // Of an OpSampledImage.
};

class Context {
 public:
  Context(const Module& source, const Inst& entry, Shader& target);

  const Module& module;
  Shader& shader;
  Interface interface;
  Types& types;
  FloatControls controls;
  Builder b;

  // Makes `inst` the one being translated.
  void begin(const Inst& inst);
  Type result_type() const { return types.leaf(current_.type); }
  void define(Operand leaf) { define(Leaves{leaf}); }
  void define(Leaves leaves);
  void define(Value value);
  bool define_if_any(Leaves leaves);

  const Value& value(Id id);
  const Leaves& leaves(Id id);
  Operand leaf(Id id) { return leaves(id)[0]; }
  // The arguments of the current instruction from `first` on.
  Leaves arguments(size_t first = 0);
  const Pointer& pointer(Id id);
  Leaves filled(Id type, bool undefined);

  // A Function variable may hold an image or a sampler, as long as it is always the same one.
  void declare_handle();
  void store_handle(Id variable, const Value& handle);
  Value load_handle(Id from);

  Instr* emit(InstrData data, const Leaves& sources = {}) { return finish(b.emit(data, sources)); }
  // As Builder::op(). Counts and offsets of any width are converted to i32.
  Operand op(Op op, Leaves sources, Type result = kVoid);
  Operand real(Operand like, double value) const { return b.real(like.type(), value); }
  Operand integer(Operand like, uint64_t value) const { return b.integer(like.type(), value); }
  Operand add(Operand x, Operand y) { return op(Op::kFadd, {x, y}); }
  Operand sub(Operand x, Operand y) { return op(Op::kFsub, {x, y}); }
  Operand mul(Operand x, Operand y) { return op(Op::kFmul, {x, y}); }
  Operand div(Operand x, Operand y) { return op(Op::kFdiv, {x, y}); }
  Operand select(Operand condition, Operand x, Operand y) { return op(Op::kBcsel, {condition, x, y}); }
  Operand compose(const Leaves& scalars);
  // Combines the components from the first to the last.
  Operand fold(Op combine, Operand vector);
  Operand dot(Operand x, Operand y) { return fold(Op::kFadd, mul(x, y)); }
  // An index or a count as an i32. One that does not fit stays out of range.
  Operand to_i32(Operand value, bool is_signed);
  Operand bitcast(Operand value, Type type);

  // `value`, but undefined where the comparison `broken` holds, unless it turns out to compare constants.
  Operand guard(Operand broken, Operand value);
  // Once the locals are promoted: takes away the guards of constant bounds.
  void settle_guards();

 private:
  bool compares_unsigned(const Instr& comparison) const;
  Instr* finish(Instr* instr);
  Value global_value(Id id);

  Inst current_;
  uint32_t first_new_id_ = 0;
  std::unordered_map<Id, Value> values_;
  std::unordered_map<Id, Value> held_handles_;
  std::vector<Instr*> guards_;
};

// Refuses a shader that has grown too large.
void check_size(uint64_t instructions);
Leaves components_of(Operand vector);
Operand first_components(Operand vector, int count);

// Each translates the instruction and returns true if it is of its family.
bool import_arithmetic(Context& c, const Inst& inst);
bool import_composite(Context& c, const Inst& inst);
bool import_matrix(Context& c, const Inst& inst);
bool import_extended(Context& c, const Inst& inst);
bool import_memory(Context& c, const Inst& inst);
bool import_image(Context& c, const Inst& inst);
bool import_subgroup(Context& c, const Inst& inst);

Leaves load(Context& c, const Pointer& pointer);
void store(Context& c, const Pointer& pointer, const Leaves& leaves);
// FragCoord.xy, which tells the lanes apart where SPIR-V reads "at this fragment".
Operand fragment_position(Context& c);
// Undefined beyond the vector.
Operand pick_component(Context& c, Operand vector, Operand index);
Operand determinant(Context& c, const Leaves& columns);
Leaves inverse(Context& c, const Leaves& columns);

// The body of the entry point, with every call inlined, every phi a local, and no SSA value yet for any local.
void import_body(Context& c, Id entry);

}  // namespace lockstep::spirv
