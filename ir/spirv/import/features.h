// Which modules Lockstep takes, and what their entry point declares.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "ir/shader.h"
#include "ir/spirv/import.h"
#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

std::optional<Stage> stage_of(const Inst& entry);
std::vector<const Inst*> matching_entries(const Module& module, const ImportOptions& options);
// The one OpEntryPoint that the options name.
Result<const Inst*> choose_entry(const Module& module, const ImportOptions& options);

// Refuses the capabilities, decorations and models whose meaning the IR cannot hold, and notes the rest in `info`.
void import_features(const Module& module, const Inst& entry, ShaderInfo& info);

// The entry point's OpExecutionMode and OpExecutionModeId.
std::vector<const Inst*> modes_of(const Module& module, const Inst& entry);

// Turns execution modes and decorations into the float flags of instructions.
class FloatControls {
 public:
  FloatControls(const Module& module, const Inst& entry, ShaderInfo& info);

  // The flags of float arithmetic that is part of computing `result`.
  uint16_t flags(const Instr& instr, Id result);
  // Once all instructions are known: says whether denormals are left open.
  void finish();

 private:
  uint16_t flags_of_mask(uint32_t mask);

  const Module& module_;
  ShaderInfo& info_;
  // Sets of widths, which are bits.
  uint32_t preserved_ = 0;
  uint32_t flushed_ = 0;
  uint32_t kept_denormals_ = 0;
  uint32_t used_ = 0;
  std::map<int, uint32_t> default_masks_;  // By width.
  std::map<uint16_t, uint32_t> masks_;     // By the flags that stand for them.
};

}  // namespace lockstep::spirv
