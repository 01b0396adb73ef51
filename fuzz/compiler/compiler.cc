#include "fuzz/compiler/compiler.h"

#include <algorithm>
#include <cstring>

#include "support/directories.h"
#include "support/files.h"
#include "support/process.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Outcome = Compilation::Outcome;

std::string first_line(std::string_view text) {
  constexpr size_t kLongest = 300;
  text = trim(text);
  return std::string(text.substr(0, std::min(text.find('\n'), kLongest)));
}

Compilation failure_of(const ProcessResult& run, double limit) {
  if (run.end == ProcessResult::End::kTimedOut) return {Outcome::kHang, cat("no result after ", limit, " s")};
  const std::string said = run.output.empty() ? "" : cat(": ", first_line(run.output));
  // A script that wraps the compiler passes a signal on as 128 plus its number.
  constexpr int kSignalled = 128;
  constexpr int kSignals = 32;
  const int signal = run.end == ProcessResult::End::kSignalled ? run.code : run.code - kSignalled;
  if (signal > 0 && signal < kSignals)
    return {Outcome::kCrash, cat("signal ", signal, " (", strsignal(signal), ')', said)};
  return {Outcome::kFailed, cat("exit status ", run.code, said)};
}

Compilation read_output(const std::string& path, std::span<const uint32_t> input) {
  const Result<std::string> bytes = read_file(path);
  if (!bytes) return {Outcome::kInvalid, "it succeeded, but wrote no module"};
  Result<spirv::Words> words = spirv::from_bytes(*bytes, "its output");
  if (!words) return {Outcome::kInvalid, words.error().message};
  Result<> valid = spirv::validate_module(*words, "its output", spirv::Rules::kVulkan);
  if (!valid && !spirv::validate_module(input, "", spirv::Rules::kVulkan)) {
    valid = spirv::validate_module(*words, "its output");
  }
  if (!valid) return {Outcome::kInvalid, first_line(valid.error().message)};
  return {.output = std::move(*words)};
}

// Whether an argument of spirv-opt names a file or says how to run, instead of adding a pass.
bool is_setting(std::string_view argument) {
  constexpr std::string_view kStarts[] = {"--target-env",    "--preserve-",    "--skip-",          "--relax-block",
                                          "--relax-logical", "--relax-struct", "--scalar-block",   "--workgroup-scalar",
                                          "--max-id-bound",  "--before-hlsl",  "--validate-after", "--print-all",
                                          "--time-report"};
  return argument == "-o" || argument.contains("{in}") || argument.contains("{out}") ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return argument.starts_with(start); });
}

}  // namespace

std::string_view to_string(Outcome outcome) {
  constexpr std::string_view kNames[] = {"compiled", "crash", "hang", "failed", "invalid"};
  return kNames[static_cast<size_t>(outcome)];
}

Result<Compiler> Compiler::parse(std::string_view command, double timeout_seconds) {
  Result<std::vector<std::string>> arguments = split_command(command);
  if (!arguments) return std::unexpected(arguments.error());
  for (const std::string_view file : {"{in}", "{out}"}) {
    if (!command.contains(file))
      return fail(cat("the command has no ", file, "; write it like 'spirv-opt -O {in} -o {out}'"));
  }
  const Result<std::string> program = find_program(arguments->front());
  if (!program) return std::unexpected(program.error());
  Compiler compiler;
  compiler.arguments_ = std::move(*arguments);
  compiler.arguments_[0] = *program;
  compiler.timeout_seconds_ = timeout_seconds;
  return compiler;
}

Result<Compilation> Compiler::compile(std::span<const uint32_t> input) const {
  const Result<TemporaryDirectory> directory = TemporaryDirectory::create();
  if (!directory) return std::unexpected(directory.error());
  const std::string in = cat(directory->path(), "/in.spv");
  const std::string out = cat(directory->path(), "/out.spv");
  if (Result<> written = write_file_atomically(in, spirv::to_bytes(input)); !written)
    return std::unexpected(written.error());
  std::vector<std::string> arguments;
  for (const std::string& argument : arguments_) {
    arguments.push_back(replace_all(replace_all(argument, "{in}", in), "{out}", out));
  }
  const Result<ProcessResult> run = run_process(arguments, timeout_seconds_);
  if (!run) return std::unexpected(run.error());
  Compilation result = run->succeeded() ? read_output(out, input) : failure_of(*run, timeout_seconds_);
  // The same failure reads the same each time.
  result.detail = replace_all(std::move(result.detail), directory->path() + '/', "");
  result.seconds = run->seconds;
  return result;
}

// Its help lists the passes of -O and -Os, each on a line that starts with a tab.
std::vector<std::string> Compiler::passes_of(const std::string& flag) const {
  if (flag != "-O" && flag != "-Os") return {flag};
  const Result<ProcessResult> help = run_process(std::vector<std::string>{arguments_[0], "--help"}, timeout_seconds_);
  if (!help) return {flag};
  std::vector<std::string> passes;
  bool is_inside = false;
  for (const std::string_view line : split(help->output, '\n')) {
    if (line.starts_with("  -")) is_inside = trim(line) == flag;
    if (is_inside && line.starts_with('\t')) passes.push_back(cat("--", trim(line)));
  }
  return passes.empty() ? std::vector{flag} : passes;
}

std::string Compiler::find_guilty_flag(std::span<const uint32_t> input,
                                       const std::function<bool(const Compilation&)>& is_wrong) const {
  const std::string& program = arguments_[0];
  if (!program.substr(program.rfind('/') + 1).starts_with("spirv-opt")) return "";
  Compiler partial = *this;
  partial.arguments_ = {program};
  std::vector<std::vector<std::string>> passes;  // Each with the value that follows it, if any.
  for (const std::string& argument : std::span(arguments_).subspan(1)) {
    if (is_setting(argument)) {
      partial.arguments_.push_back(argument);
    } else if (!argument.starts_with('-') && !passes.empty()) {
      passes.back().push_back(argument);
    } else {
      for (const std::string& pass : passes_of(argument)) passes.push_back({pass});
    }
  }
  spirv::Words previous(input.begin(), input.end());
  for (const std::vector<std::string>& pass : passes) {
    partial.arguments_.append_range(pass);
    Result<Compilation> result = partial.compile(input);
    if (!result) break;
    if (result->output != previous && is_wrong(*result)) return pass[0];
    if (result->outcome == Outcome::kCompiled) previous = std::move(result->output);
  }
  return "";
}

}  // namespace lockstep
