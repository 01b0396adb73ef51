// What a file's name says of its form and its stage.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/shader.h"

namespace lockstep {

enum class Form : uint8_t { kUnknown, kText, kBinary, kAssembly, kGlsl, kHlsl, kNir };

constexpr bool is_source(Form form) { return form == Form::kGlsl || form == Form::kHlsl; }

Form form_of(std::string_view path);
// From "x.frag", "x.frag.glsl" or "x.ps.hlsl".
std::optional<Stage> stage_of(std::string_view path);
// From such an extension, without its dot.
std::optional<Stage> stage_of_extension(std::string_view extension);

}  // namespace lockstep
