// What the source language's rule lets a compiler evaluate in 16 bits, worked out apart from any pass.
#pragma once

#include "ir/narrowing.h"
#include "ir/shader.h"

namespace lockstep::smt {

// The rule is in docs/precision.md. The result is empty if the shader declares nothing mediump or lowp.
NarrowingMap permitted_narrowing(const Shader& shader);

}  // namespace lockstep::smt
