// What translating one instruction needs: the values so far, and a cursor that gives each new IR instruction the float
// flags, precision and location of the SPIR-V instruction that it comes from.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/builder.h"
#include "ir/spirv/import/features.h"
#include "ir/spirv/import/float_controls.h"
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
  bool non_uniform = false;        // This very id has NonUniform, which is what Vulkan asks of an operand.
  bool non_uniform_index = false;  // Some id on the way to it has.
  bool relaxed = false;            // It came through a parameter with RelaxedPrecision.

  uint16_t flags() const { return non_uniform ? kNonUniform : (non_uniform_index ? kNonUniformIndex : 0); }
  bool operator==(const Pointer& other) const { return root == other.root && indices == other.indices; }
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
  // The IR has a bool where SPIR-V has an opaque residency code: these turn it into a number, and back.
  std::vector<Instr*> residency_codes;
  std::vector<Instr*> residency_tests;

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
  // The same as the sources of `op`, which a relaxed instruction may truncate even if that opcode never does.
  Leaves operands(Op op, size_t first = 0);
  Operand operand(Op op, Id id);
  // A move that may round `value`, if it has 32 bits.
  Operand relaxed(Operand value, bool is_unsigned);
  // Lets a load or a sampler message round its result.
  static Operand relax_result(Instr* access, bool is_unsigned);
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
  // Makes it undefined behaviour to come here unless `condition` holds.
  void require(Operand condition);
  // Once the locals are promoted: takes away the guards of constant bounds.
  void settle_guards();

 private:
  bool compares_unsigned(const Instr& comparison) const;
  Instr* finish(Instr* instr);
  Operand times_one(Operand value, Permissions permissions, bool flush);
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
