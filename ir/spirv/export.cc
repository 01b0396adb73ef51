#include "ir/spirv/export.h"

namespace lockstep::spirv {

Result<Words> export_module(const Shader& /*shader*/, const ExportOptions& /*options*/) {
  return unsupported("writing SPIR-V");
}

}  // namespace lockstep::spirv
