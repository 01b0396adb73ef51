// OpenGL's and OpenGL ES's GLSL, put in the words of the nearest version for which glslang writes SPIR-V.
//
// The source is preprocessed as its own version, so that __VERSION__, GL_ES and the extensions' macros choose what a
// driver would see. What remains is changed token by token, each on its own line. Macros in a preamble would not do:
// portable shaders define `texture`, `in` or `varying` themselves, and a macro cannot tell a variable from a function.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/source/glslang.h"
#include "ir/source/source.h"
#include "ir/source/tokens.h"
#include "support/result.h"

namespace lockstep::source {

// What its first #version says.
std::optional<Version> stated_version(std::string_view text);
// Whether glslang writes SPIR-V for it as it is.
bool suits_vulkan(Version version);

// The preprocessed text.
Result<std::string> expand_opengl(const Source& source, const Options& options, Version version);
// Whether it has a word that only Vulkan's GLSL has.
bool is_for_vulkan(Tokens tokens);

struct Translation {
  std::string text;
  std::string declarations;  // For what Vulkan's GLSL does not declare itself.
};
Translation translate_opengl(std::string_view expanded, Stage stage, Version version);

// A name or a message from the translation, in the source's own words.
std::string restore_names(const std::string& text);
// The same for glslang's errors, with what to change.
std::string explain_errors(const std::string& errors, Version version);
// Whether that had anything particular to say.
bool has_advice(std::string_view explained);

}  // namespace lockstep::source
