#include "app/cli/fuzz_flags.h"

#include <csignal>

#include "ir/io/io.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

// Global because a signal handler sets it.
volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void FuzzFlags::declare(Options& options) {
  options.choice("--mode", mode, {fuzz::kModeNames.begin(), fuzz::kModeNames.end()}, "What to test; passes by default");
  options.texts("-p,--pass", "PASS,...", passes, "Test only these passes");
  options.text("--compiler", "CMD", compiler, "Test a SPIR-V compiler: a shell command with {in} and {out}");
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
  if (chosen > Mode::kChecker && !passes.empty())
    return fail(cat("the mode '", to_string(chosen), "' runs no passes, so it takes no --pass"));
  return fuzz::select_passes(join(passes, ",")).transform([&](auto selected) {
    return fuzz::Settings{chosen, std::move(selected), compiler};
  });
}

Result<std::string> FuzzFlags::read_input(const std::string& path) const {
  const fuzz::Mode chosen = fuzz::parse_mode(mode).value_or(fuzz::Mode::kPasses);
  const Result<std::string> found = list_directory(path).empty() ? path : fuzz::case_of_finding(path);
  if (!found) return found;
  const std::string& file = *found;
  if (takes_bytes(chosen)) return read_file(file);
  if (is_shader_path(file) && !file.ends_with(".ssa")) {
    return load_shader(file).transform([](const Shader& shader) { return print_shader(shader); });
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

Json to_json(const fuzz::Failure& failure) {
  return Json::object({{"subject", failure.subject},
                       {"cause", failure.cause},
                       {"oracle", failure.oracle},
                       {"details", failure.details}});
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction old{};
    sigaction(number, nullptr, &old);
    if (number != SIGHUP || old.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // nohup stays in force.
  }
}

bool was_interrupted() { return interrupted != 0; }

}  // namespace lockstep::cli
