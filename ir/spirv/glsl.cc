#include "ir/spirv/glsl.h"

#include "ir/source/compile.h"

namespace lockstep::spirv {

Result<Words> compile_glsl(std::string_view source, Stage stage, const std::string& path) {
  return source::compile({path, std::string(source), stage});
}

}  // namespace lockstep::spirv
