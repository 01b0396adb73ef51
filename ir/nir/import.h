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

// Valid shaders. Prints of one shader that are to be compared must be imported together, so that they share the layouts
// that their text loses. Each shader's attributes name what was assumed, and the subgroup sizes that are possible.
Result<std::vector<Imported>> import_prints(std::span<const Print> prints, const Leeway& of_first = {});

}  // namespace lockstep::nir
