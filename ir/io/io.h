// Reads and writes shaders in the form that a file's extension names.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ir/contract.h"
#include "ir/shader.h"
#include "ir/source/source.h"
#include "ir/specialisation.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep {

struct LoadOptions {
  std::string entry;                   // The entry point of SPIR-V or HLSL. May be empty if there is only one.
  std::optional<Stage> stage;          // For a .glsl or .hlsl file; also picks among entry points of one name.
  Specialisation specialisation = {};  // For SPIR-V, GLSL and HLSL.
  source::Options source = {};
  bool is_for_export = false;  // As in spirv::ImportOptions.
  // By path, what load_specialised() has compiled, or has read to compile the other. These files are not read again.
  std::map<std::string, Result<spirv::Words>> compiled = {};
  std::map<std::string, std::string> bytes = {};
};

// Whether load_shader() knows the extension: .ssa, .spv, .spvasm, .nir, .glsl, .hlsl, or a stage's such as .frag.
bool is_shader_path(std::string_view path);

// A valid shader. Error::unsupported tells a feature that Lockstep lacks from bad input.
Result<Shader> load_shader(const std::string& path, const LoadOptions& options = {});

// The same, at the sizes that `pins` give: see specialise(). `options` is left ready to load `partner` alike. An .ssa
// file has its sizes already, so nothing is specialised if either is one. What a source leaves without a location or a
// binding gets the same one in both, by its name.
Result<Shader> load_specialised(const std::string& path, const std::string& partner, LoadOptions& options,
                                std::vector<Assumptions::Pin>& pins);

// Where `after` has loops in place of the copies of whole arrays in `before`, as `lockstep opt` writes them, this reads
// `before` from `path` again with such loops, and leaves `options` set to do so.
void match_copies(const std::string& path, Shader& before, const Shader& after, LoadOptions& options);

// Any of those forms as a SPIR-V module, which is not yet validated.
Result<spirv::Words> load_spirv(const std::string& path, const LoadOptions& options = {});

// Fails unless save_shader() knows the extension.
Result<> require_savable(const std::string& path);
// Writes .ssa, .spv or .spvasm. The file is replaced whole or not at all.
Result<> save_shader(const Shader& shader, const std::string& path);

}  // namespace lockstep
