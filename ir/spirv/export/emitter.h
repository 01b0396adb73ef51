// Writes the instructions of one legalized function into its current block.
#pragma once

#include <map>
#include <vector>

#include "ir/shader.h"
#include "ir/spirv/export/modes.h"
#include "ir/spirv/export/variables.h"
#include "ir/spirv/export/writer.h"

namespace lockstep::spirv {

// What all functions of a module share.
struct Output {
  const Shader& shader;
  Writer& writer;
  Variables& variables;
  const FloatModes& float_modes;
  std::map<const Function*, Id> functions;
  std::vector<Id> callbacks;
};

class Emitter {
 public:
  Emitter(Output& output, const Function& function);

  Output& out;
  Writer& w;
  Words* block = nullptr;

  // An instruction with a result, and one without.
  Id emit(Code code, Id type, Words operands);
  void act(Code code, const Words& operands = {}) const { append(*block, code, operands); }
  // The same, with the precision and the float controls of `instr`.
  Id emit_for(const Instr& instr, Code code, Id type, Words operands);

  Id operand(const Operand& source, bool as_signed = false);
  // Reinterprets an integer of the usual unsigned type as signed, or back, if `is_signed`.
  Id to_signed(Id value, Type type, bool is_signed = true);
  Id from_signed(Id value, Type type, bool is_signed);
  // The first components of a vector.
  Id shorten(Id value, Type from, Type to);
  void define(const Instr& instr, Id value);

  // The type of an integer that stands for an opaque value, or else 0; and such a value as an operand.
  Id opaque_type(const Instr& instr) const { return opaque_types_[instr.id()]; }
  Id opaque_operand(const Operand& source, Id type);

 private:
  std::vector<Id> values_;
  std::vector<Id> opaque_types_;
};

// Whether it gets RelaxedPrecision, and whether its integers must be signed for that.
bool runs_relaxed(const Instr& instr);
bool runs_relaxed_and_signed(const Instr& instr);

// Each gives the result, or 0 if there is none.
Id emit_operation(Emitter& e, const Instr& instr);
Id emit_memory(Emitter& e, const Instr& instr);
Id emit_interpolation(Emitter& e, const Instr& call, const Interpolation& how);
Id emit_pipeline(Emitter& e, const Instr& instr);
Id emit_foreign(Emitter& e, const Instr& instr);
Id emit_signal(Emitter& e, const Instr& instr);
Id emit_texture(Emitter& e, const Instr& tex);
Id emit_texel_access(Emitter& e, const Instr& instr);
// What an access reaches with all but the last `left_out` of its indices.
Id pointer_to_part(Emitter& e, const Instr& access, size_t left_out);
// The type of what an access reaches, if that is opaque; otherwise 0.
Id opaque_type_at(Output& output, const Instr& access);
// Its mask of memory operands or of image operands, and what follows that. Empty if the mask would be.
Words memory_operands(Emitter& e, const Instr& access);
void add_texel_operands(Emitter& e, const Instr& access, Words& operands);
// For an atomic on an image.
Id texel_pointer(Emitter& e, const Instr& instr);
// A copy of a descriptor index that has NonUniform.
Id marked_index(Emitter& e, Id index);
// Marks what comes of a descriptor index that may differ between lanes.
Id mark_non_uniform(Emitter& e, const Instr& instr, const Variable& variable, Id id);

void emit_function(Output& output, const Function& function);

}  // namespace lockstep::spirv
