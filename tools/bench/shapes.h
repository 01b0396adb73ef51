// Shaders of any size: a long chain, and two large phi webs. Each repeats one unit that gives every pass work.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "ir/spirv/binary.h"

namespace lockstep::bench {

struct Shape {
  std::string_view name;
  std::string text;
  Shader shader;
  Shader edited;  // With one correct rewrite in its middle.
  spirv::Words module;
};

// Each has about that many instructions.
std::vector<Shape> make_shapes(size_t instructions);

}  // namespace lockstep::bench
