// File tests: a shader whose comments say what to run on it and what must come out. See docs/passes/testing.md.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "ir/target.h"
#include "passes/pipeline.h"
#include "support/result.h"

namespace lockstep {

struct FileTest {
  std::string path;
  Shader shader;
  passes::Pipeline pipeline;
  Target target;
  std::string verdict;  // Of each step that changes the shader; or "unchanged", if none may.
  std::string source;   // The file up to its expected output.
  std::string expected;
};

Result<FileTest> read_file_test(const std::string& path, std::span<const passes::Pass> known);

// Runs the passes, and holds each step to the rules of a pass and to the verdict. Returns what belongs in `expected`.
Result<std::string> run_file_test(const FileTest& test);

// The `main` of a runner for the passes `known`. Its arguments are files, folders of them, and `--update`.
int file_test_main(int argc, char** argv, std::span<const passes::Pass> known);

}  // namespace lockstep
