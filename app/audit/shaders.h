// Finds the shaders that an audit is about.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/result.h"

namespace lockstep::audit {

struct ShaderFile {
  std::string path;
  std::string name;  // Its path within the directory that was given, or else the path itself.
  bool was_named = false;
  std::string partner = {};  // What it is checked against, where two directories are compared.
};

// The files among `paths`, and the shaders under the directories, in a fixed order. Links are followed, and hidden
// directories are not. If there are `patterns`, a shader's name must match one. Fails if that leaves none.
Result<std::vector<ShaderFile>> find_shaders(std::span<const std::string> paths, std::span<const std::string> patterns);

// The shaders under either directory, by name. One that the other directory lacks has no partner. Fails if none has.
Result<std::vector<ShaderFile>> find_pairs(const std::string& before, const std::string& after,
                                           std::span<const std::string> patterns);

}  // namespace lockstep::audit
