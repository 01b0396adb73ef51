// What translating one instruction needs: the values so far, and a cursor that gives each new IR instruction the float
// flags, precision and location of the SPIR-V instruction that it comes from.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/builder.h"
#include "ir/spirv/import/choices.h"
#include "ir/spirv/import/features.h"
#include "ir/spirv/import/float_controls.h"
#include "ir/spirv/import/interface.h"
#include "ir/spirv/import/module.h"
#include "ir/spirv/import/value.h"

namespace lockstep::spirv {

class Context {
 public:
  Context(const Module& source, const Inst& entry, Shader& target, Choices& known);

  const Module& module;
  Shader& shader;
  Interface interface;
  Types& types;
  FloatControls controls;
  Builder b;
  Choices& choices;
  bool copies_in_loops = false;
  uint32_t call = 0;  // The number of the inlined call that is being translated, and how many there have been.
  uint32_t calls = 0;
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
  // Makes `id` stand for another value, and gives the one that it stood for.
  Value exchange(Id id, Value other) { return std::exchange(values_[id], std::move(other)); }
  // False for a function's variable until that function is entered.
  bool is_declared(Id variable) const {
    return values_.contains(variable) || static_cast<StorageClass>(module.def(variable)[0]) != StorageClass::Function;
  }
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
  // These throw Undecided if it is chosen at run time.
  const Value& handle(Id id);
  const Pointer& pointer(Id id) { return handle(id).pointer; }
  Leaves filled(Id type, bool undefined);

  // A new ray query or hit object, and the number by which instructions know one.
  Value new_object(const Inst& variable) {
    return {.pointer = {.root = variable.result, .pointee = interface.pointee(variable.result), .object = ++objects_}};
  }
  uint8_t number_of_object(uint32_t object);

  // A load, a store or an atomic with these operands.
  Instr* emit_access(InstrData data, const MemoryOperands& operands, const Leaves& sources);
  // Once all are known: marks those that are not volatile where others of their variable are.
  void mark_plain_accesses();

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
  // A loop that tests `goes_on` before each run of `body`.
  void repeat_while(const std::function<Operand()>& goes_on, const std::function<void()>& body);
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
  std::deque<Leaves> encoded_handles_;
  uint32_t objects_ = 0;
  std::vector<uint32_t> used_objects_;
  std::set<const Instr*> volatile_accesses_;
  std::set<const Variable*> partly_volatile_;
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
bool import_pointer(Context& c, const Inst& inst);
bool import_pipeline(Context& c, const Inst& inst);
bool import_foreign(Context& c, const Inst& inst);
// For a set of extended instructions other than GLSL.std.450.
void import_amd(Context& c, const Inst& inst, const std::string& set);

Leaves load(Context& c, const Pointer& pointer, const MemoryOperands& operands = {});
void store(Context& c, const Pointer& pointer, const Leaves& leaves, const MemoryOperands& operands = {});
bool is_copied_in_loops(const Context& c, Id type);
void copy(Context& c, const Pointer& target, const Pointer& source, const MemoryOperands& writing,
          const MemoryOperands& reading);
// Reads those at `at`, and moves it past them.
MemoryOperands read_memory_operands(Context& c, const Inst& inst, size_t& at, bool writes);
// A pointer to a part of what `pointer` points to.
void step_into(Context& c, Pointer& pointer, Operand index);
// The same place as an offset, pointing to that type.
Pointer by_bytes(Context& c, Pointer pointer, Id pointee);
// The variable and the indices by which the IR reaches the scalar or vector at a pointer that is by bytes.
Pointer view_of(Context& c, const Pointer& pointer, Type type);
// How far apart its components lie.
uint32_t component_stride(const Pointer& pointer, Type type);
Operand integer_dot(Context& c, const Inst& inst);
// Makes an operation that wraps undefined behaviour, where its decorations say so.
void forbid_wrapping(Context& c, const Inst& inst, Op op, const Leaves& sources);

// An instruction as a foreign one with these traits; a plain call if there are none.
void import_as_foreign(Context& c, const Inst& inst, std::optional<uint8_t> traits);
Function* foreign_function(Context& c, const Spelling& spelling, Type result, std::span<const Operand> arguments);
// The function that an instruction calls back, or 0; its signature; and the loop that stands for its calls.
Id callback_of(const Module& module, const Inst& inst);
Spelling spell_callback(Context& c, Id function);
void import_callback(Context& c, Id function, const std::function<Leaves(const std::vector<Value>&)>& inline_call);
// Cooperative matrices of that type.
Operand matrix_of(Context& c, Id type, Operand scalar);
Operand matrix_element(Context& c, Id type, Operand matrix, Operand index);
Operand with_matrix_element(Context& c, Id type, Operand matrix, Operand index, Operand scalar);
// An input, interpolated anew.
Operand interpolate(Context& c, const Inst& inst, const Interpolation& how);
// FragCoord.xy, which tells the lanes apart where SPIR-V reads "at this fragment".
Operand fragment_position(Context& c);
// Undefined beyond the vector.
Operand pick_component(Context& c, Operand vector, Operand index);
Operand determinant(Context& c, const Leaves& columns);
Leaves inverse(Context& c, const Leaves& columns);

// The body of the entry point, with every call inlined, every phi a local, and no SSA value yet for any local.
void import_body(Context& c, Id entry);

}  // namespace lockstep::spirv
