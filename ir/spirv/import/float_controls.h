// Turns execution modes and decorations into the float flags of instructions.
#pragma once

#include <cstdint>
#include <map>

#include "ir/semantics/domain.h"
#include "ir/shader.h"
#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

class FloatControls {
 public:
  FloatControls(const Module& module, const Inst& entry, ShaderInfo& info);

  // Gives its flags to float arithmetic that is part of computing `source`.
  void apply(Instr& instr, const Inst& source);
  bool flushes(int width) const { return (flushed_ & width) != 0; }
  // What the mask of `source` lets it ignore in a float of this width, and a mere move may not.
  Permissions beyond_moves(const Inst& source, int width) const;
  // Once all instructions are known: says whether denormals are left open.
  void finish();

 private:
  const Module& module_;
  ShaderInfo& info_;
  // Sets of widths, which are bits.
  uint32_t preserved_ = 0;
  uint32_t flushed_ = 0;
  uint32_t kept_denormals_ = 0;
  uint32_t used_ = 0;
  std::map<int, uint32_t> default_masks_;  // By width.
};

// Sets kExact, kPreserve and the single permissions so that the instruction has just these.
void set_permissions(InstrData& instr, Permissions permissions);

}  // namespace lockstep::spirv
