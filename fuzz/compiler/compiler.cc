#include "fuzz/compiler/compiler.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Outcome = Compilation::Outcome;

constexpr size_t kLongestLine = 300;
constexpr size_t kKeptLines = 20;

// What a command may hold, and the variable from which a shell takes it.
struct Placeholder {
  std::string_view text;
  std::string_view variable;
};
constexpr std::array<Placeholder, 3> kPlaceholders = {
    {{"{in}", "LOCKSTEP_IN"}, {"{out}", "LOCKSTEP_OUT"}, {"{name}", "LOCKSTEP_NAME"}}};
using Values = std::array<std::string, kPlaceholders.size()>;

// In one sweep, since a value may itself look like a placeholder.
std::string fill_in(std::string_view argument, const Values& values) {
  std::string filled;
  while (!argument.empty()) {
    const auto found = std::ranges::find_if(kPlaceholders, [&](auto& each) { return argument.starts_with(each.text); });
    const bool is_plain = found == kPlaceholders.end();
    filled += is_plain ? argument.substr(0, 1) : values[found - kPlaceholders.begin()];
    argument.remove_prefix(is_plain ? 1 : found->text.size());
  }
  return filled;
}

bool has_placeholder(std::string_view argument) {
  return std::ranges::any_of(kPlaceholders, [&](const Placeholder& each) { return argument.contains(each.text); });
}

std::string first_line(std::string_view text) {
  text = trim(text);
  return std::string(text.substr(0, std::min(text.find('\n'), kLongestLine)));
}

// A compiler says why it gives up at the end, after however much it has logged.
Compilation failure_of(const Exit& run, double limit) {
  Compilation failure{Outcome::kFailed, cat("exit status ", run.code)};
  const std::vector<std::string_view> lines = split(trim(run.output), '\n');
  std::string said;
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), kKeptLines))) {
    if (lines.size() > 1) append(failure.last_lines, "  | ", line.substr(0, kLongestLine), '\n');
    // An indented line continues the one before it.
    if (!line.empty() && line[0] != ' ' && line[0] != '\t') said = cat(": ", line.substr(0, kLongestLine));
  }
  // A shell, or a script that wraps the compiler, passes a signal on as 128 plus its number.
  constexpr int kSignalled = 128;
  const int signal = run.signal() != 0 ? run.signal() : run.code - kSignalled;
  if (run.timed_out()) {
    failure.outcome = Outcome::kHang;
    failure.detail = cat("no result after ", limit, " s");
  } else if (run.output.ends_with(kOutOfMemory)) {
    failure.outcome = Outcome::kHang;
    failure.detail = "no result";
  } else if (signal > 0 && signal < NSIG) {
    failure.outcome = Outcome::kCrash;
    failure.detail = cat("signal ", signal, " (", strsignal(signal), ')');
  }
  failure.detail += said;
  return failure;
}

// The shell knows its own built-in commands, so it is asked about a name that is not on PATH.
Result<> require_programs(std::string_view shell_command, double timeout_seconds) {
  for (const std::string& name : programs_of_pipeline(shell_command)) {
    const Result<std::string> program = find_program(name);
    if (program) continue;
    const std::array<std::string, 4> ask = {"/bin/sh", "-c", "command -v \"$0\"", name};
    if (name.contains('/') || !run_program(ask, timeout_seconds).transform(&Exit::succeeded).value_or(false))
      return std::unexpected(program.error());
  }
  return {};
}

Compilation read_output(const std::string& path, std::span<const uint32_t> input) {
  const Result<std::string> bytes = read_file(path);
  if (!bytes) return {Outcome::kInvalid, "it succeeded, but wrote no module"};
  Result<spirv::Words> words = spirv::from_bytes(*bytes, "its output");
  if (!words) return {Outcome::kInvalid, words.error().message};
  if (std::ranges::equal(*words, input)) return {.output = std::move(*words)};
  Result<> valid = spirv::validate_module(*words, "its output", spirv::Rules::kVulkan);
  if (!valid && !spirv::validate_module(input, "", spirv::Rules::kVulkan)) {
    valid = spirv::validate_module(*words, "its output");
  }
  if (!valid) return {Outcome::kInvalid, first_line(valid.error().message), "", std::move(*words)};
  return {.output = std::move(*words)};
}

// Whether an argument of spirv-opt names a file or says how to run, instead of adding a pass.
bool is_setting(std::string_view argument) {
  constexpr std::string_view kStarts[] = {"--target-env",    "--preserve-",    "--skip-",          "--relax-block",
                                          "--relax-logical", "--relax-struct", "--scalar-block",   "--workgroup-scalar",
                                          "--max-id-bound",  "--before-hlsl",  "--validate-after", "--print-all",
                                          "--time-report"};
  return argument == "-o" || has_placeholder(argument) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return argument.starts_with(start); });
}

}  // namespace

std::string_view to_string(Outcome outcome) {
  constexpr std::string_view kNames[] = {"compiled", "crash", "hang", "failed", "invalid"};
  return kNames[static_cast<size_t>(outcome)];
}

Result<Compiler> Compiler::parse(std::string_view command, Syntax syntax, double timeout_seconds) {
  if (trim(command).empty()) return fail("the command is empty");
  for (const std::string_view file : {"{in}", "{out}"}) {
    if (!command.contains(file))
      return fail(cat("the command has no ", file, "; write it like 'spirv-opt -O {in} -o {out}'"));
  }
  if (syntax == Syntax::kShell)
    return require_programs(command, timeout_seconds).transform([&] { return in_shell(command, timeout_seconds); });
  Result<std::vector<std::string>> arguments = split_command(command);
  if (!arguments) return std::unexpected(arguments.error());
  const Result<std::string> program = find_program(arguments->front());
  if (!program) return std::unexpected(program.error());
  Compiler compiler;
  compiler.arguments_ = std::move(*arguments);
  compiler.arguments_[0] = *program;
  compiler.timeout_seconds_ = timeout_seconds;
  return compiler;
}

Compiler Compiler::in_shell(std::string_view command, double timeout_seconds) {
  Compiler compiler;
  std::string script(command);
  for (const auto& [text, variable] : kPlaceholders) script = refer_to_variable(script, text, variable);
  compiler.arguments_ = {"/bin/sh", "-c", script};
  compiler.shell_command_ = command;
  compiler.timeout_seconds_ = timeout_seconds;
  return compiler;
}

Compiler Compiler::for_shader(std::string_view name) const {
  Compiler compiler = *this;
  // No program may take it for an option.
  compiler.shader_name_ = cat(name.starts_with('-') ? "./" : "", name);
  return compiler;
}

Compiler Compiler::confined(ProgramRunner* runner, int megabytes, std::vector<std::string> environment) const {
  Compiler compiler = *this;
  compiler.runner_ = runner;
  compiler.megabytes_ = megabytes;
  compiler.environment_ = std::move(environment);
  return compiler;
}

std::optional<Compiler> Compiler::without_shell() const {
  if (shell_command_.empty()) return *this;
  if (shell_command_.find_first_of("|;&<>$`*?[~#()\\\n") != std::string::npos) return std::nullopt;
  const Result<Compiler> plain = parse(shell_command_, Syntax::kWords, timeout_seconds_);
  return plain ? std::optional(plain->for_shader(shader_name_)) : std::nullopt;
}

bool Compiler::is_spirv_opt(std::string_view program) {
  return program.substr(program.rfind('/') + 1).starts_with("spirv-opt");
}

Result<Compilation> Compiler::compile(std::span<const uint32_t> input) const {
  const Result<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory) return std::unexpected(directory.error());
  const std::string in = cat(directory->path(), "/in.spv");
  const std::string out = cat(directory->path(), "/out.spv");
  if (Result<> written = write_file_atomically(in, spirv::to_bytes(input)); !written)
    return std::unexpected(written.error());
  Values values = {in, out, shader_name_};
  std::vector<std::string> arguments = arguments_;
  for (std::string& argument : arguments) {
    if (shell_command_.empty()) argument = fill_in(argument, values);
  }
  std::vector<std::string> environment = environment_;
  for (size_t i = 0; i < values.size(); ++i) environment.push_back(cat(kPlaceholders[i].variable, '=', values[i]));
  ProgramRunner own;
  const Result<Exit> run =
      (runner_ != nullptr ? *runner_ : own).run(arguments, timeout_seconds_, environment, megabytes_);
  if (!run) return std::unexpected(run.error());
  if (run->end == Exit::End::kInterrupted) return fail("interrupted");
  Compilation result = run->succeeded() ? read_output(out, input) : failure_of(*run, timeout_seconds_);
  // The same failure reads the same each time.
  for (std::string* text : {&result.detail, &result.last_lines}) *text = replace_all(*text, *directory / "", "");
  result.seconds = run->seconds;
  return result;
}

// Its help lists the passes of -O and -Os, each on a line that starts with a tab.
std::vector<std::string> Compiler::passes_of(const std::string& flag) const {
  if (flag != "-O" && flag != "-Os") return {flag};
  const Result<Exit> help = run_program(std::vector<std::string>{arguments_[0], "--help"}, timeout_seconds_);
  if (!help) return {flag};
  std::vector<std::string> passes;
  bool is_inside = false;
  for (const std::string_view line : split(help->output, '\n')) {
    if (line.starts_with("  -")) is_inside = trim(line) == flag;
    if (is_inside && line.starts_with('\t')) passes.push_back(cat("--", trim(line)));
  }
  return passes.empty() ? std::vector{flag} : passes;
}

std::vector<Compiler::Step> Compiler::steps(std::span<const uint32_t> input) const {
  std::vector<Step> all;
  walk_steps(input, [&](Step step, const Compilation& result) {
    const bool has_compiled = result.outcome == Compilation::Outcome::kCompiled;
    if (has_compiled) all.push_back(std::move(step));
    return has_compiled;
  });
  return all;
}

std::optional<Compiler::Step> Compiler::find_guilty_step(
    std::span<const uint32_t> input, const std::function<bool(const Compilation&)>& is_wrong) const {
  std::optional<Step> guilty;
  walk_steps(input, [&](Step step, const Compilation& result) {
    if (!is_wrong(result)) return true;
    if (!step.flag.empty()) guilty = std::move(step);
    return false;
  });
  return guilty;
}

// A value goes with its flag.
std::vector<Compiler::Word> Compiler::numbered_words() const {
  const bool has_passes = is_spirv_opt(arguments_[0]);
  std::vector<Word> words = {{arguments_[0], 0}};
  size_t steps = 0;
  for (size_t i = 1; i < arguments_.size(); ++i) {
    const std::string& argument = arguments_[i];
    const bool names_file = !has_passes && i + 1 < arguments_.size() &&
                            (arguments_[i + 1] == "{out}" || arguments_[i + 1].contains("{name}"));
    if (is_setting(argument) || names_file || !argument.starts_with('-')) {
      words.emplace_back(argument, is_setting(argument) || names_file ? 0 : words.back().second);
    } else {
      for (const std::string& pass : has_passes ? passes_of(argument) : std::vector{argument})
        words.emplace_back(pass, ++steps);
    }
  }
  return words;
}

// Visits each step that changes the module, for as long as `visit` says so. One without a flag is the bare command.
void Compiler::walk_steps(std::span<const uint32_t> input,
                          const std::function<bool(Step, const Compilation&)>& visit) const {
  if (!shell_command_.empty()) {
    if (const std::optional<Compiler> plain = without_shell()) plain->walk_steps(input, visit);
    return;
  }
  const std::vector<Word> words = numbered_words();
  const size_t steps = std::ranges::max(words, {}, &Word::second).second;

  // Another compiler may need its flags, or be wrong without any.
  Compiler partial = *this;
  spirv::Words previous(input.begin(), input.end());
  for (size_t step = is_spirv_opt(arguments_[0]) ? 1 : 0; step <= steps && steps > 0; ++step) {
    partial.arguments_.clear();
    for (const auto& [word, number] : words) {
      if (number <= step) partial.arguments_.push_back(word);
    }
    Result<Compilation> result = partial.compile(input);
    if (!result) break;
    const std::string flag =
        step == 0 ? "" : std::ranges::find(words, step, [](const auto& each) { return each.second; })->first;
    if (result->output != previous && !visit({flag, previous, result->output}, *result)) break;
    if (result->outcome == Compilation::Outcome::kCompiled) previous = std::move(result->output);
  }
}

}  // namespace lockstep
