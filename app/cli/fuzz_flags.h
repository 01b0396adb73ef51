// What `fuzz` and `reduce` share: the options that say what is under test, and how a file becomes an input.
#pragma once

#include <string>

#include "app/cli/command.h"
#include "fuzz/campaign/finding.h"
#include "fuzz/compiler/compiler.h"
#include "ir/io/io.h"

namespace lockstep::cli {

struct FuzzFlags {
  std::string mode;
  std::vector<std::string> passes;
  std::string compiler;
  double compiler_seconds = Compiler::kDefaultSeconds;
  std::vector<std::string> compiler_flags;
  bool device = false;

  void declare(Options& options);
  bool is_outside() const { return device || !compiler.empty() || mode == "device"; }
  // Unless the options name a subject, takes the one of the campaign in that directory.
  Result<> resume(const std::string& directory);
  // The mode that the options name, or else that `input` does.
  Result<fuzz::Settings> settings(std::string_view input = "") const;
  // A case, a finding's directory or a shader in any form; or, in a mode that takes any bytes, any file.
  Result<std::string> read_input(const std::string& path, const LoadOptions& loading) const;
  // For a compiler or a driver, a module or a source as cases that keep it as it is: see
  // fuzz/programs/assembly/seeds.h. None for any other input.
  Result<std::vector<std::string>> read_programs(const std::string& path, const LoadOptions& loading) const;
};

// Fails if the failure only says that a program of the compiler's command is missing.
Result<> require_compiler_ran(const fuzz::Failure& failure);

Json to_json(const fuzz::Failure& failure);

}  // namespace lockstep::cli
