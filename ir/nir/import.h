// From NIR's text to the IR. docs/nir.md has what it means, and what the text loses.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/nir/import/uses.h"
#include "ir/nir/syntax.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::nir {

struct Imported {
  Shader shader;
  Uses uses;
};

struct ImportOptions {
  bool first_holds_to_no_wrap = false;  // As in Reading.
};

// Valid shaders. Prints of one shader that are to be compared must be imported together, so that they share the layouts
// that their text loses. Each shader's attributes name what was assumed, and the subgroup sizes that are possible.
Result<std::vector<Imported>> import_prints(std::span<const Print> prints, const ImportOptions& options = {});

}  // namespace lockstep::nir
