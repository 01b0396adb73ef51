// SPIR-V to the IR: one entry point, with its calls inlined and its locals in SSA form. See docs/spirv.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/shader.h"
#include "ir/specialisation.h"
#include "support/result.h"

namespace lockstep::spirv {

struct ImportOptions {
  std::string name = "module";       // The file that messages blame.
  std::string entry;                 // May be empty if there is only one entry point.
  std::optional<Stage> stage;        // Picks among entry points too.
  bool is_validated = false;         // The caller has done that already.
  std::vector<uint32_t> lines = {};  // Of each instruction in the assembly text, for a module without lines of its own.
  Specialisation specialisation = {};
  // A whole array of a specialised length is then copied in a loop, so that it can be exported. Otherwise it is taken
  // apart at the length that it has now, as an optimiser would see it.
  bool is_for_export = false;
};

// The options that pick each entry point of a valid module that `options` allow.
std::vector<ImportOptions> each_entry(std::span<const uint32_t> words, const ImportOptions& options);

// Validates the module first. What Lockstep cannot represent is `unsupported`, by name.
Result<Shader> import_module(std::span<const uint32_t> words, const ImportOptions& options = {});

}  // namespace lockstep::spirv
