// Which modules Lockstep takes, and what their entry point declares.
#pragma once

#include <optional>

#include "ir/shader.h"
#include "ir/spirv/import.h"
#include "ir/spirv/import/module.h"

namespace lockstep::spirv {

std::optional<Stage> stage_of(const Inst& entry);
std::vector<const Inst*> matching_entries(const Module& module, const ImportOptions& options);
// The one OpEntryPoint that the options name.
Result<const Inst*> choose_entry(const Module& module, const ImportOptions& options);

// Refuses the declarations that have no treatment, and notes the modes in `info`.
void import_features(const Module& module, const Inst& entry, ShaderInfo& info);

// The entry point's OpExecutionMode and OpExecutionModeId.
std::vector<const Inst*> modes_of(const Module& module, const Inst& entry);

// Notes what the control mask of a merge instruction or of an OpFunction asserts.
void import_control(const Inst& inst, ShaderInfo& info);

}  // namespace lockstep::spirv
