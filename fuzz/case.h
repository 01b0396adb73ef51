// One input of a fuzzer: a shader in the text form, under comment lines that say what to do with it.
//
//   ; case: 1
//   ; mode: passes
//   ; passes: opt_fsat(through_phis=false),dce
//   ; target: xe2
//   ; seed: 7
//   lockstep 1
//   ...
//
// All are optional, so any .ssa file is a case. It keeps its meaning when the generator changes.
//
// For another compiler or a driver it may be a program instead, in GLSL or SPIR-V assembly. `form` ends the comments:
//
//   ; program: 1
//   ; mode: compiler
//   ; flags: --ssa-rewrite --loop-unroll
//   ; form: comp
//   #version 460
//   ...
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/programs/program.h"
#include "ir/shader.h"
#include "ir/spirv/binary.h"
#include "ir/target.h"
#include "support/result.h"

namespace lockstep::fuzz {

inline constexpr uint64_t kCaseVersion = 1;

// What is under test.
enum class Mode : uint8_t {
  kPasses,     // One pass at a time, and now and then a pipeline.
  kPipelines,  // Several in a row.
  kProver,     // Like kPasses, but every change is given to the checker.
  kChecker,    // The checker itself, on a shader and a twin that is probably wrong.
  kExport,     // SPIR-V export, and import of the result.
  kCompiler,   // Someone else's SPIR-V compiler.
  kText,       // The parser, on any bytes.
  kImport,     // SPIR-V import, on any bytes.
  kRules,      // Rule files.
  kInputs,     // Inputs files.
  kOptions,    // Lists of passes, targets, commands and known findings.
  kMutants,    // The checker, on a SPIR-V module and a mutant of its words.
  kDevice,     // A Vulkan driver.
};
inline constexpr auto kModeNames =
    std::to_array<std::string_view>({"passes", "pipelines", "prover", "checker", "export", "compiler", "text", "import",
                                     "rules", "inputs", "options", "mutants", "device"});

inline std::string_view to_string(Mode mode) { return kModeNames[static_cast<size_t>(mode)]; }
Result<Mode> parse_mode(std::string_view name);
constexpr bool runs_passes(Mode mode) {
  return mode == Mode::kPasses || mode == Mode::kPipelines || mode == Mode::kProver;
}
// The checker's mode also makes twins with them.
constexpr bool takes_passes(Mode mode) { return runs_passes(mode) || mode == Mode::kChecker; }
// Whether what is under test is someone else's.
constexpr bool is_outside(Mode mode) { return mode == Mode::kCompiler || mode == Mode::kDevice; }
// Whether the mode's inputs are any bytes rather than cases.
constexpr bool takes_bytes(Mode mode) {
  return !takes_passes(mode) && mode != Mode::kExport && !is_outside(mode) && mode != Mode::kMutants;
}

struct Case {
  std::optional<Mode> mode;
  std::string passes;  // As after `lockstep opt -p`. Empty: each pass by itself.
  Target target;
  uint64_t seed = 0;  // Picks the inputs, and which of the dearer oracles run.
  Shader shader;
  std::optional<Shader> twin;                     // For Mode::kChecker. It follows the line "; twin".
  std::vector<std::string> flags = {};            // What a compiler's {flags} stands for.
  std::optional<Program> program = std::nullopt;  // In place of `shader`.

  Case clone() const;
};

Result<Case> parse_case(std::string_view text, std::string_view file_name = "<case>");
std::string print_case(const Case& input);
// As valid SPIR-V. For a shader of the IR, the seed decides whether that has phis, or locals as a front end writes
// them. A program that does not compile, or is not valid for Vulkan, is `unsupported`.
Result<spirv::Words> module_of(const Case& input);
// Of a compute shader that does nothing, which any compiler must take.
spirv::Words empty_module();

}  // namespace lockstep::fuzz
