#include "app/cli/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "support/strings.h"

namespace lockstep::cli {
namespace {

bool is_positional(const Options::Option& option) { return !option.names.starts_with('-'); }

CLI::Option* add(CLI::App& app, const Options::Option& option) {
  if (option.value.empty()) return app.add_flag(option.names)->description(option.help)->disable_flag_override();
  CLI::Option* added = app.add_option(option.names)->description(option.help)->required(option.required);
  added->option_text(option.value);
  if (option.repeats && is_positional(option)) return added->expected(1, -1);
  return option.repeats ? added->take_all() : added;
}

// Looked for first, because a misspelt option would otherwise be reported as a surplus or a missing value.
Result<> check_names(const Options& options, std::span<const std::string> arguments) {
  std::vector<std::string_view> known = {"--help"};
  std::vector<std::string_view> with_value;
  for (const Options::Option& option : options.all()) {
    if (is_positional(option)) continue;
    for (const std::string_view name : split(option.names, ',')) {
      known.push_back(name);
      if (!option.value.empty()) with_value.push_back(name);
    }
  }
  for (size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const std::string_view name = split(arguments[i], '=').front();
    if (name.starts_with("--") && !std::ranges::contains(known, name)) {
      return fail(cat("unknown option '", name, "'", suggestion(name, known)));
    }
    const bool takes_next = std::ranges::contains(with_value, arguments[i]);
    // An unset variable in a script would otherwise turn the option off.
    if (takes_next ? i + 1 < arguments.size() && trim(arguments[i + 1]).empty()
                   : arguments[i] == cat(name, '=') && name.starts_with("--"))
      return fail(cat(name, ": the value is empty"));
    if (takes_next) ++i;
  }
  return {};
}

}  // namespace

Result<std::vector<Argument>> parse_arguments(const Options& options, std::span<const std::string> arguments) {
  if (Result<> named = check_names(options, arguments); !named) return std::unexpected(named.error());
  CLI::App app;
  std::vector<const CLI::Option*> added;
  for (const Options::Option& option : options.all()) added.push_back(add(app, option));
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return fail(error.what());
  }
  std::vector<Argument> given;
  for (size_t i = 0; i < added.size(); ++i) {
    const Options::Option& option = options.all()[i];
    for (const std::string& value : added[i]->results()) {
      const Result<> parsed = option.parse(value);
      if (!parsed) return fail(cat(added[i]->get_name(), ": ", parsed.error().message));
      given.push_back({option.names, option.value, option.value.empty() ? "" : value});
    }
  }
  return given;
}

std::string describe(const Options& options, const std::string& program, const std::string& summary) {
  CLI::App app(summary, program);
  for (const Options::Option& option : options.all()) add(app, option);
  app.get_formatter()->column_width(34);
  app.get_formatter()->right_column_width(66);
  return app.help();
}

}  // namespace lockstep::cli
