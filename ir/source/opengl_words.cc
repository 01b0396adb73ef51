#include "ir/source/opengl_words.h"

#include "ir/source/tokens.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

// Removes the first of the `choices` that `text` starts with, and returns it.
std::string_view take(std::string_view& text, std::string_view choices) {
  for (const std::string_view choice : split(choices, ' ')) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return "";
}

bool is_matrix(std::string_view name, std::string_view matrices) {
  if (take(name, matrices).empty()) return false;
  take(name, "Inverse");
  take(name, "Transpose");
  return name.empty();
}

// The compatibility profile's, which become variables like the user's.
std::string fixed_function_variable(std::string_view name, Stage stage) {
  if (is_matrix(name, "gl_ModelViewMatrix gl_ProjectionMatrix gl_ModelViewProjectionMatrix")) return "uniform mat4 @";
  if (is_matrix(name, "gl_TextureMatrix")) return "uniform mat4 @[8]";
  if (name == "gl_NormalMatrix") return "uniform mat3 @";
  if (name == "gl_NormalScale") return "uniform float @";
  if (stage != Stage::kVertex && stage != Stage::kFragment) return "";
  const std::string_view varying = stage == Stage::kVertex ? "out" : "in";
  if (name == "gl_TexCoord") return cat(varying, " vec4 @[8]");
  if (name == "gl_FogFragCoord") return cat(varying, " float @");
  if (is_among(name, "gl_Color gl_SecondaryColor")) return "in vec4 @";
  if (stage != Stage::kVertex) return "";
  if (is_among(name, "gl_FrontColor gl_BackColor gl_FrontSecondaryColor gl_BackSecondaryColor gl_ClipVertex"))
    return "out vec4 @";
  if (name == "gl_Normal") return "in vec3 @";
  if (name == "gl_FogCoord") return "in float @";
  if (name == "gl_Vertex") return "in vec4 @";
  return !take(name, "gl_MultiTexCoord").empty() && is_among(name, "0 1 2 3 4 5 6 7") ? "in vec4 @" : "";
}

}  // namespace

std::optional<Lookup> modern_lookup(std::string_view name) {
  const std::string_view kind = take(name, "texture shadow");
  if (kind.empty() || take(name, "1DArray 2DArray 2DRect 1D 2D 3D Cube").empty()) return std::nullopt;
  Lookup lookup{cat("texture", take(name, "Proj"))};
  lookup.function += take(name, "Lod Grad");
  // GL_EXT_shadow_samplers gives a float.
  lookup.is_vec4 = take(name, "EXT ARB") != "EXT" && kind == "shadow";
  return name.empty() ? std::optional(lookup) : std::nullopt;
}

std::string removed_variable(std::string_view name, Stage stage, Version version) {
  if (name == "gl_DepthRange") return "uniform struct { highp float near; highp float far; highp float diff; } @";
  if (stage == Stage::kFragment && is_among(name, "gl_FragColor gl_FragData") &&
      (!version.is_es() || version.number == 100))
    return version.is_es() ? "out mediump vec4 @" : "out vec4 @";
  return version.is_es() ? "" : fixed_function_variable(name, stage);
}

bool is_absorbed_extension(std::string_view name) {
  return is_among(name,
                  "GL_OES_standard_derivatives GL_OES_texture_3D GL_OES_EGL_image_external "
                  "GL_OES_EGL_image_external_essl3 GL_EXT_frag_depth GL_EXT_shader_texture_lod GL_EXT_shadow_samplers "
                  "GL_EXT_draw_buffers GL_NV_draw_buffers GL_ARB_draw_buffers GL_ARB_shader_texture_lod "
                  "GL_EXT_texture_array GL_ARB_compatibility");
}

bool is_early_function(std::string_view name, Version version) {
  return is_among(name,
                  "radians degrees sin cos tan asin acos atan pow exp log exp2 log2 sqrt inversesqrt abs sign floor "
                  "ceil fract mod min max clamp mix step smoothstep length distance dot cross normalize faceforward "
                  "reflect refract matrixCompMult lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual "
                  "any all not") ||
         (!version.is_es() && is_among(name, "dFdx dFdy fwidth")) ||
         (!version.is_es() && version.number >= 120 && is_among(name, "transpose outerProduct"));
}

std::string_view advice_on(std::string_view word) {
  if (word.contains("pixel_local") || word.starts_with("gl_LastFrag") || word.contains("framebuffer_fetch"))
    return "declare what is read as `in` and what is written as `out`, since SPIR-V has no framebuffer fetch or pixel "
           "local storage";
  if (word == "subroutine") return "call the functions from a switch on a uniform, since SPIR-V has no subroutines";
  if (is_among(word, "noise1 noise2 noise3 noise4")) return "define that function yourself, since SPIR-V has no noise";
  if (!take(word, "gl_Light gl_Front gl_Back gl_Fog gl_ClipPlane gl_EyePlane gl_ObjectPlane gl_TextureEnv").empty() ||
      word == "gl_Point")
    return "declare a uniform in its place, since SPIR-V has no fixed-function state";
  return "";
}

}  // namespace lockstep::source
