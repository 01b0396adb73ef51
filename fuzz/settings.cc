#include "fuzz/settings.h"

#include <cerrno>
#include <charconv>
#include <cstdlib>

#include "fuzz/compiler/compiler.h"
#include "passes/registry.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

std::string_view variable(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : otherwise;
}

std::string_view after_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : "";
}

}  // namespace

Result<std::vector<const passes::Pass*>> select_passes(std::string_view names) {
  std::vector<const passes::Pass*> chosen;
  if (names.empty()) {
    for (const passes::Pass& pass : passes::all_passes()) chosen.push_back(&pass);
    return chosen;
  }
  if (names.contains('(')) return fail(cat("name the pass without options, which the fuzzer varies: '", names, "'"));
  const Result<std::vector<passes::Step>> steps = passes::parse_steps(names);
  if (!steps) return std::unexpected(steps.error());
  for (const passes::Step& step : *steps) chosen.push_back(step.pass);
  if (chosen.empty()) return fail(cat("'", names, "' names no pass"));
  return chosen;
}

std::vector<std::string> to_environment(const Settings& settings) {
  std::vector<std::string> names;
  for (const passes::Pass* pass : settings.passes) names.emplace_back(pass->name);
  return {cat("LOCKSTEP_FUZZ_MODE=", to_string(settings.mode)),
          "LOCKSTEP_FUZZ_PASS=" + join(names, ","),
          "LOCKSTEP_FUZZ_COMPILER=" + settings.compiler,
          cat("LOCKSTEP_FUZZ_COMPILER_SECONDS=", settings.compiler_seconds),
          "LOCKSTEP_FUZZ_FLAGS=" + quote_command(settings.flags),
          "LOCKSTEP_FUZZ_DIR=" + settings.directory,
          cat("LOCKSTEP_FUZZ_THOROUGH=", settings.thorough ? "1" : "")};
}

Result<Settings> settings_from_environment() {
  const std::string_view program = program_invocation_short_name;
  const Mode named = parse_mode(after_prefix(program, "fuzz_")).value_or(Mode::kPasses);
  const Result<Mode> mode = parse_mode(variable("LOCKSTEP_FUZZ_MODE", to_string(named)));
  if (!mode) return std::unexpected(mode.error());
  double compiler_seconds = Compiler::kDefaultSeconds;
  const std::string_view limit = variable("LOCKSTEP_FUZZ_COMPILER_SECONDS");
  std::from_chars(limit.begin(), limit.end(), compiler_seconds);
  return select_passes(variable("LOCKSTEP_FUZZ_PASS", after_prefix(program, "fuzz_pass_"))).transform([&](auto passes) {
    return Settings{.mode = *mode,
                    .passes = std::move(passes),
                    .compiler = std::string(variable("LOCKSTEP_FUZZ_COMPILER")),
                    .compiler_seconds = compiler_seconds,
                    .directory = std::string(variable("LOCKSTEP_FUZZ_DIR")),
                    .thorough = !variable("LOCKSTEP_FUZZ_THOROUGH").empty(),
                    .flags = split_command(variable("LOCKSTEP_FUZZ_FLAGS")).value_or(std::vector<std::string>())};
  });
}

}  // namespace lockstep::fuzz
