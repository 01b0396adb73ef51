// GLSL to SPIR-V without options: a short form of source::compile().
#pragma once

#include <string>
#include <string_view>

#include "ir/shader.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::spirv {

// `path` names the source in messages, and is where `#include "..."` starts to look.
Result<Words> compile_glsl(std::string_view source, Stage stage, const std::string& path);

}  // namespace lockstep::spirv
