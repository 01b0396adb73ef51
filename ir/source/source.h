// A shader in a source language, and the options that a build gives its compiler.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::source {

struct Source {
  std::string path;  // Names it in messages, and is where `#include "..."` starts to look.
  std::string text;
  Stage stage = Stage::kCompute;
  bool is_hlsl = false;    // Otherwise it is GLSL, or HLSL if it has no #version and only that compiles.
  std::string entry = {};  // HLSL's entry function, if it is not `main`.
};

struct Options {
  struct Macro {
    std::string name;
    std::string rest;  // Its parameters, a space and its body.
  };

  std::vector<Macro> macros;
  std::vector<std::string> include_directories;
  // Minor versions. With neither, the target is the first from Vulkan 1.1 on that takes the shader.
  std::optional<int> vulkan;
  std::optional<int> spirv;
  bool is_opengl = false;  // GLSL is OpenGL's even where it would do for Vulkan.

  // Each takes its value as glslang's -D, -I and --target-env do. A macro's last definition holds.
  Result<> define(std::string_view definition);
  Result<> add_include_directory(const std::string& directory);
  Result<> set_target(std::string_view environment);
};

}  // namespace lockstep::source
