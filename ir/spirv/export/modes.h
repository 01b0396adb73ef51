// What a module declares for its whole entry point: its version, its float controls and its other execution modes.
#pragma once

#include <cstdint>

#include "ir/shader.h"
#include "ir/spirv/export/variables.h"
#include "ir/spirv/export/writer.h"

namespace lockstep::spirv {

// That of the module it came from, or else 1.3; later if its subgroup operations need that.
uint32_t choose_minor_version(const Shader& shader);

// Gives it the modes that stand for what its instructions or its stage say, and drops what only holds at default sizes.
void legalize_for_modes(Shader& shader);

// The capabilities and extensions of the module that it came from.
void require_as_imported(const Shader& shader, Writer& writer);

// Says with execution modes what all instructions of one width agree on, and the rest with decorations.
class FloatModes {
 public:
  explicit FloatModes(const Shader& shader);

  void decorate(Writer& writer, const Instr& instr, Id id) const;
  void declare(Writer& writer, Id entry) const;

 private:
  void declare_defaults(Writer& writer, Id entry) const;

  const Shader& shader_;
  // Sets of widths, which are bits.
  uint32_t used_ = 0;
  uint32_t flushed_ = 0;
  uint32_t preserved_ = 0;
  bool uses_masks_ = false;  // FPFastMathMode on each instruction.
};

// The memory model, OpEntryPoint and the execution modes, once everything else is written.
void declare_entry(const Shader& shader, Writer& writer, Variables& variables, Id entry);

}  // namespace lockstep::spirv
