#include "app/prove/mesa/rule_file.h"

#include "app/report/json.h"
#include "passes/rules/rule.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/strings.h"

namespace lockstep::prove {
namespace {

using report::Json;

constexpr double kMostSeconds = 120;

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kScript[] = {
#embed "app/prove/mesa/read_rules.py" suffix(, 0)
};

// The JSON that the script writes.
Result<std::string> run_script(const std::string& path, const std::string& python) {
  if (const Result<std::string> text = read_file(path); !text) return text;
  const Result<std::string> program = find_program(python);
  if (!program)
    return fail(cat(path, ": a rule file of Mesa's is run with Python, and ", python,
                    " cannot be found; name one with --python"));
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch) return std::unexpected(scratch.error());
  std::vector<std::string> command = {*program, *scratch / "read_rules.py", path, *scratch / "rules.json"};
  for (const std::string_view name : rules::Scope::nir().definitions.names()) {
    if (name.starts_with("is_") || name.starts_with("no_")) command.emplace_back(name);
  }
  const Result<Exit> ended =
      write_file_atomically(command[1], kScript).and_then([&] { return run_program(command, kMostSeconds); });
  if (!ended) return std::unexpected(ended.error());
  if (ended->timed_out()) return fail(cat(path, ": Python was still running it after ", kMostSeconds, " s"));
  const Result<std::string> written = read_file(*scratch / "rules.json");
  if (ended->succeeded() && written) return written;
  const std::vector<std::string_view> lines = split(trim(ended->output), '\n');
  return fail(
      cat(path, ": ", trim(ended->output).empty() ? cat(python, " ended without reading its rules") : lines.back()));
}

}  // namespace

Result<std::vector<MesaRule>> read_mesa_rules(const std::string& path, const std::string& python) {
  const Result<std::string> text = run_script(path, python);
  if (!text) return std::unexpected(text.error());
  std::vector<MesaRule> rules;
  for (const Json& entry : Json::parse(*text).as<Json::Array>()) {
    rules.push_back({.text = entry["rule"].as<std::string>(),
                     .pass = entry["pass"].as<std::string>(),
                     .line = static_cast<uint32_t>(entry["line"].as<uint64_t>()),
                     .translation = entry["translation"].as<std::string>(),
                     .obstacle = entry["obstacle"].as<std::string>(),
                     .unmodelled = entry["unmodelled"].as<std::string>(),
                     .is_lowering = entry["is_lowering"].as<bool>()});
  }
  if (rules.empty()) return fail(cat(path, ": it gives no rule to nir_algebraic.AlgebraicPass"));
  return rules;
}

}  // namespace lockstep::prove
