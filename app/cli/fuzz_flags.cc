#include "app/cli/fuzz_flags.h"

#include "app/cli/check_flags.h"
#include "fuzz/campaign/subject.h"
#include "fuzz/compiler/sequence.h"
#include "fuzz/programs/assembly/seeds.h"
#include "ir/io/io.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::cli {

void FuzzFlags::declare(Options& options) {
  options.choice("--mode", mode, {fuzz::kModeNames.begin(), fuzz::kModeNames.end()}, "What to test; passes by default");
  options.texts("-p,--pass", "PASS,...", passes, "Test only these passes");
  options.text("--compiler", "CMD", compiler, "Test a SPIR-V compiler: a shell command with {in} and {out}");
  options
      .custom(
          "--flags", "'A B ...'",
          [this](const std::string& list) {
            return split_command(list).transform([&](const auto& words) { compiler_flags.append_range(words); });
          },
          "What the command's {flags} is drawn from; for spirv-opt, its passes by default")
      .repeats = true;
  options.flag("--device", device, "Test a Vulkan driver against the interpreter");
  declare_compiler_timeout(options, compiler_seconds);
}

Result<> FuzzFlags::resume(const std::string& directory) {
  const Result<std::optional<fuzz::Subject>> stored = fuzz::read_subject(directory);
  if (!stored) return std::unexpected(stored.error());
  if (!*stored || !mode.empty() || !compiler.empty() || device) return {};
  const fuzz::Subject& subject = **stored;
  if (!passes.empty() && !fuzz::takes_passes(subject.mode)) return {};
  if (subject.mode == fuzz::Mode::kCompiler && subject.compiler.empty())
    return fail(directory + ": its campaign tested a compiler, and has not kept the command; give it with --compiler");
  mode = to_string(subject.mode);
  compiler = subject.compiler;
  if (passes.empty()) passes = subject.passes;
  if (compiler_flags.empty()) compiler_flags = subject.flags;
  if (compiler_seconds == Compiler::kDefaultSeconds && subject.compiler_seconds > 0)
    compiler_seconds = subject.compiler_seconds;
  note(cat("resuming with ", !compiler.empty() ? "--compiler " + quote_to_show(compiler) : "--mode " + mode,
           passes.empty() ? "" : " --pass " + join(passes, ","), '\n'));
  return {};
}

Result<fuzz::Settings> FuzzFlags::settings(std::string_view input) const {
  using fuzz::Mode;
  const Result<fuzz::Case> parsed = mode.empty() ? fuzz::parse_case(input) : fail("");
  const Mode named = parsed && parsed->mode ? *parsed->mode : Mode::kPasses;
  const Mode chosen = fuzz::parse_mode(mode).value_or(device             ? Mode::kDevice
                                                      : compiler.empty() ? named
                                                                         : Mode::kCompiler);
  if (device && (chosen != Mode::kDevice || !compiler.empty()))
    return fail("--device does not go with --compiler or another --mode");
  if (!compiler_flags.empty() && !compiler.contains(kFlagsPlaceholder))
    return fail("--flags needs a --compiler with {flags}, as in 'spirv-opt {flags} {in} -o {out}'");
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
  std::vector<std::string> list = compiler_flags;
  if (list.empty() && compiler.contains(kFlagsPlaceholder)) {
    list = Sequence(compiler, compiler_seconds).usual_flags();
    if (list.empty()) return fail("--compiler has {flags}, so --flags must say which there are");
  }
  for (const std::string& flag : list) {
    if (flag.contains('\n') || !split_command(flag))
      return fail(cat("--flags: '", flag, "' is not a line of plain words"));
  }
  const Result<fuzz::Case> own = list.empty() ? fail("") : fuzz::parse_case(input);
  for (const std::string& flag : own ? own->flags : std::vector<std::string>()) {
    if (!std::ranges::contains(list, flag))
      return fail(cat("the case has the flag '", flag, "', which is not among --flags"));
  }
  return fuzz::select_passes(join(passes, ",")).transform([&](auto selected) {
    return fuzz::Settings{.mode = chosen,
                          .passes = std::move(selected),
                          .compiler = compiler,
                          .compiler_seconds = compiler_seconds,
                          .flags = std::move(list)};
  });
}

Result<std::vector<std::string>> FuzzFlags::read_programs(const std::string& path, const LoadOptions& loading) const {
  if (!is_outside() || !is_shader_path(path) || path.ends_with(".ssa") || path.ends_with(".nir") ||
      !list_directory(path).empty())
    return {};
  return load_spirv(path, loading)
      .and_then([&](const spirv::Words& module) { return fuzz::assembly::seeds_from(module, path); })
      .transform([](const std::vector<fuzz::Program>& programs) {
        std::vector<std::string> cases;
        for (const fuzz::Program& program : programs) cases.push_back(fuzz::print_case({.program = program}));
        return cases;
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
