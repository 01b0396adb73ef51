#include "app/cli/fuzz_flags.h"

#include "app/cli/check_flags.h"
#include "ir/io/io.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {

void FuzzFlags::declare(Options& options) {
  options.choice("--mode", mode, {fuzz::kModeNames.begin(), fuzz::kModeNames.end()}, "What to test; passes by default");
  options.texts("-p,--pass", "PASS,...", passes, "Test only these passes");
  options.text("--compiler", "CMD", compiler, "Test a SPIR-V compiler: a shell command with {in} and {out}");
  declare_compiler_timeout(options, compiler_seconds);
}

Result<fuzz::Settings> FuzzFlags::settings(std::string_view input) const {
  using fuzz::Mode;
  const Result<fuzz::Case> parsed = mode.empty() ? fuzz::parse_case(input) : fail("");
  const Mode named = parsed && parsed->mode ? *parsed->mode : Mode::kPasses;
  const Mode chosen = fuzz::parse_mode(mode).value_or(compiler.empty() ? named : Mode::kCompiler);
  if (chosen == Mode::kCompiler && (!compiler.contains("{in}") || !compiler.contains("{out}"))) {
    return fail("--compiler needs a command with {in} and {out}, as in 'spirv-opt -O {in} -o {out}'");
  }
  if (chosen != Mode::kCompiler && !compiler.empty()) return fail(cat("--compiler does not go with --mode ", mode));
  if (!fuzz::takes_passes(chosen) && !passes.empty())
    return fail(cat("the mode '", to_string(chosen), "' runs no passes, so it takes no --pass"));
  if (chosen == Mode::kCompiler) {
    const Result<Compiler> parsed_command = Compiler::parse(compiler, Compiler::Syntax::kShell, compiler_seconds);
    if (!parsed_command) return fail(cat("--compiler: ", parsed_command.error().message));
  }
  return fuzz::select_passes(join(passes, ",")).transform([&](auto selected) {
    return fuzz::Settings{chosen, std::move(selected), compiler, compiler_seconds};
  });
}

Result<std::string> FuzzFlags::read_input(const std::string& path, const LoadOptions& loading) const {
  const fuzz::Mode chosen = fuzz::parse_mode(mode).value_or(fuzz::Mode::kPasses);
  const Result<std::string> found = list_directory(path).empty() ? path : fuzz::case_of_finding(path);
  if (!found) return found;
  const std::string& file = *found;
  if (takes_bytes(chosen)) return read_file(file);
  if (is_shader_path(file) && !file.ends_with(".ssa")) {
    return load_shader(file, loading).transform([](const Shader& shader) { return print_shader(shader); });
  }
  Result<std::string> text = read_text_file(file);
  const Result<fuzz::Case> parsed =
      text.and_then([&](const std::string& source) { return fuzz::parse_case(source, file); });
  if (!parsed && text && spirv::from_bytes(read_file(file).value_or(""), file))
    return fail(cat(file, ": is SPIR-V, which its name does not say; name it .spv"));
  if (!parsed) return std::unexpected(parsed.error());
  const Result<std::vector<passes::Step>> steps = passes::parse_steps(parsed->passes);
  if (!steps && !parsed->passes.empty()) return fail(cat(file, ": ", steps.error().message));
  return text;
}

Result<> require_compiler_ran(const fuzz::Failure& failure) {
  // These are the shell's statuses for a program that is not there, and for one that cannot be run.
  const bool is_missing =
      failure.details.starts_with("exit status 127") || failure.details.starts_with("exit status 126");
  if (failure.oracle != "compiler" || !is_missing) return {};
  return fail(cat("--compiler: the shell cannot run it: ", trim(failure.details)));
}

Json to_json(const fuzz::Failure& failure) {
  return Json::object({{"subject", failure.subject},
                       {"cause", failure.cause},
                       {"oracle", failure.oracle},
                       {"details", failure.details}});
}

}  // namespace lockstep::cli
