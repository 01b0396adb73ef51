// Picks the subcommand, and turns its result into output and an exit code in the same way for all of them.

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <vector>

#include "app/cli/command.h"
#include "app/cli/commands.h"
#include "app/cli/outputs.h"
#include "app/cli/parser.h"
#include "app/cli/version.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::cli {

namespace {

int show(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  return kExitOk;
}

std::string overview() {
  constexpr size_t kColumn = 10;
  std::string text = "Runs, fuzzes and proves rewrites of GPU shaders.\n\nUsage: lockstep COMMAND [OPTIONS]\n\n";
  for (const CommandEntry& entry : all_commands()) {
    text += cat("  ", entry.name, std::string(kColumn - entry.name.size(), ' '), entry.summary, "\n");
  }
  return text +
         "\nShaders are .ssa, .spv, .spvasm, GLSL or HLSL. `lockstep COMMAND --help` gives options and an example.\n"
         "Exit codes: 0 proved or done, 1 refuted or found, 2 bad usage or input, 3 bounded, unknown or unsupported.\n";
}

Result<int> run_guarded(Command& command) {
  try {
    return command.run();
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  }
}

// A message of several lines may quote a module's strings. None of those lines may read like a verdict.
std::string without_verdicts(std::string message) {
  for (const std::string_view verdict : {"proved", "refuted", "bounded", "unknown", "unsupported"})
    message = replace_all(std::move(message), cat('\n', verdict), cat("\\x0a", verdict));
  return message;
}

int report_error(const CommandEntry& entry, Command& command, const Error& error) {
  if (!error.unsupported) {
    command.note(cat("lockstep ", entry.name, ": ", without_verdicts(command.guarded(error.message)),
                     error.message.ends_with('\n') ? "" : "\n"));
    command.json.set("error", error.message);
    return kExitBadInput;
  }
  // For a command that gives verdicts this is the result; other commands may have their stdout piped into a file.
  const bool is_result = !command.wants_json && (entry.name == "check" || entry.name == "prove");
  const std::string text = cat(paint("unsupported", !is_result), ": ", printable(error.message), "\n");
  is_result ? command.print(text) : command.note(text);
  command.json.set("verdict", "unsupported").set("reason", error.message);
  return kExitInconclusive;
}

int run_command(const CommandEntry& entry, std::span<const std::string> arguments) {
  const std::unique_ptr<Command> command = entry.make();
  Options options;
  command->declare(options);
  options.flag("--json", command->wants_json, "Print one JSON object, and nothing else, on stdout");
  const auto has = [&](std::string_view name) { return std::ranges::contains(arguments, name); };
  if (has("--help") || has("-h")) {
    const std::string help = describe(options, cat("lockstep ", entry.name), std::string(entry.summary));
    return show(cat(trim(help), "\n\nExample:\n  ", entry.example, "\n"));
  }

  command->json.set("schema", kJsonSchema).set("command", entry.name);
  Result<int> result;
  for (const std::string& argument : arguments) command->guard(argument);
  if (Result<std::vector<Argument>> parsed = parse_arguments(options, arguments)) {
    command->given = std::move(*parsed);
    for (const Argument& argument : command->given) command->guard(argument.value);
    result = check_outputs(command->given).and_then([&] { return run_guarded(*command); });
  } else {
    command->wants_json = has("--json");
    result = fail(cat(parsed.error().message, "\nSee `lockstep ", entry.name, " --help`."));
  }
  const int code = result ? *result : report_error(entry, *command, result.error());
  if (command->wants_json) show(command->json.dump() + "\n");
  if (command->ending_signal != 0) {
    std::fflush(stdout);
    std::signal(command->ending_signal, SIG_DFL);
    std::raise(command->ending_signal);
  }
  return code;
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    note(overview());
    return kExitBadInput;
  }
  if (arguments[0] == "help" && arguments.size() > 1) arguments = {arguments[1], "--help"};
  const std::string& name = arguments[0];
  if (name == "--help" || name == "-h" || name == "help") return show(overview());
  if (name == "--version") return show(cat("lockstep ", kVersion, "\n"));
  std::vector<std::string_view> known;
  for (const CommandEntry& entry : all_commands()) {
    if (entry.name == name) return run_command(entry, std::span(arguments).subspan(1));
    known.push_back(entry.name);
  }
  note(cat("lockstep: unknown command '", printable(name), "'", suggestion(name, known), "\nSee `lockstep --help`.\n"));
  return kExitBadInput;
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  // A write past the limit on file sizes then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const int code = lockstep::cli::dispatch({argv + 1, argv + argc});
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return code;
  std::fprintf(stderr, "lockstep: cannot write to stdout: %s\n", std::strerror(errno));
  return lockstep::cli::kExitBadInput;
}
