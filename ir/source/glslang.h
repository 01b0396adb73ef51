// One run of glslang: unoptimised, and with line numbers. Only glslang.cc sees its headers.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ir/source/source.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::source {

struct Version {
  enum class Profile : uint8_t { kCore, kCompatibility, kEs };

  int number = 0;
  Profile profile = Profile::kCore;

  bool is_es() const { return profile == Profile::kEs; }
};

// Minor versions of Vulkan and of SPIR-V.
struct Environment {
  int vulkan = 1;
  int spirv = 3;
  bool has_lines = true;
};

enum class Rules : uint8_t {
  kVulkan,
  kRelaxed,     // Vulkan's GLSL, but uniforms may be loose, and bindings and locations may be missing.
  kTranslated,  // The same, for a text that is preprocessed already and whose columns are not the user's.
  kHlsl,
};

// OpenGL and HLSL number each of these by itself, where Vulkan has one range for all.
enum class BindingKind : uint8_t { kUniformBlock, kTexture, kImage, kBuffer, kOther };

struct Compiled {
  spirv::Words words;
  // By id, the variables whose binding the source gives; the others have 0. Empty under kVulkan, which has no others.
  std::map<uint32_t, BindingKind> bound;
};

// The source must have passed preprocess(), which checks the limits. `declarations` come before the text, and do not
// count as its lines.
Result<Compiled> run_glslang(const Source& source, const Options& options, Rules rules, Environment environment,
                             const std::string& declarations = "");

// The text without comments, macros or includes. Each token stays on its line, with the help of #line.
Result<std::string> preprocess(const Source& source, const Options& options, Rules rules);
// The same, with the macros that an OpenGL driver defines for `version`. The text must have no #version.
Result<std::string> preprocess_for_opengl(const Source& source, const Options& options, Version version);

}  // namespace lockstep::source
