#include "fuzz/finding.h"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <set>

#include "fuzz/generator/mutate.h"
#include "fuzz/process.h"
#include "fuzz/reduce.h"
#include "fuzz/worker.h"
#include "ir/spirv/export.h"
#include "ir/support/files.h"
#include "ir/support/text.h"

namespace lockstep::fuzz {
namespace {

// The opcodes that matter in a reduced shader, as "-idiv-ineg".
std::string fingerprint(const Shader& shader) {
  std::set<std::string_view> names;
  for (const Instr* instr : all_instructions(shader)) {
    const bool plumbing =
        instr->is(OpClass::kJump) || instr->op == Op::kLoad || instr->op == Op::kStore || instr->op == Op::kMov;
    if (!plumbing) names.insert(instr->info().name);
  }
  std::string text;
  for (const std::string_view name : names) text += cat('-', name);
  return text.substr(0, 80);
}

// Removes ever smaller runs of bytes.
std::string reduce_bytes(std::string bytes, const std::function<bool(std::string_view)>& fails,
                         const std::function<bool()>& is_over) {
  for (size_t length = std::bit_floor(bytes.size()); length > 0; length /= 2) {
    for (size_t at = 0; at < bytes.size() && !is_over();) {
      std::string shorter = std::string(bytes).erase(at, length);
      if (fails(shorter)) {
        bytes = std::move(shorter);
      } else {
        at += length;
      }
    }
  }
  return bytes;
}

Exit run_sanitized(const std::string& program, const Settings& settings, std::string_view input, double seconds) {
  const Scratch scratch;
  if (!write_file_atomically(scratch / "input", input)) return {};
  return Child([&] {
           return execute({program, "-artifact_prefix=" + (scratch / ""), scratch / "input"}, to_environment(settings));
         })
      .finish(seconds);
}

std::string report(const Finding& finding, const Settings& settings, const std::string& directory) {
  const Failure& failure = finding.failure;
  std::string text =
      cat(failure.subject, ": ", failure.cause, " (oracle: ", failure.oracle, ")\n", trim(failure.details), "\n\n");
  if (!takes_bytes(settings.mode)) {
    text += cat("Reduced to ", finding.instructions, " instructions in ", fixed(finding.reduce_seconds, 1), " s. ");
  }
  return cat(text, "To replay it:\n  ", replay_command(settings, cat(directory, '/', reduced_file(settings.mode))),
             '\n');
}

// The module that the compiler was given.
std::string module_of(const Finding& finding) {
  const Case input = parse_case(finding.reduced).value();
  return spirv::to_bytes(
      spirv::export_module(input.shader, {.like_front_end = input.seed % 2 == 1}).value_or(spirv::Words()));
}

}  // namespace

std::optional<Failure> Replayer::operator()(std::string_view input, bool sanitized) const {
  Settings alone = settings;
  alone.directory.clear();
  alone.thorough = true;
  const auto test = [&] {
    Worker::start(alone)->test(input);
    return 0;
  };
  const Exit exit =
      sanitized ? run_sanitized(sanitized_program, alone, input, timeout_seconds) : Child(test).finish(timeout_seconds);
  if (exit.code == 0) return std::nullopt;
  return read_failure(exit.output, exit.timed_out);
}

std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options) {
  std::optional<Failure> failure = replayer(input);
  const bool sanitized = !failure && !replayer.sanitized_program.empty();
  if (sanitized) failure = replayer(input, true);
  if (!failure) return std::nullopt;
  const std::string signature = failure->signature();
  Finding finding{signature, *failure, std::string(input), std::string(input)};
  const Mode mode = replayer.settings.mode;
  const bool splits = splits_by_shader(mode) && failure->cause != "hang" && !failure->cause.starts_with("crash-");
  if (!splits && options.is_known && options.is_known(signature)) return finding;

  // What takes the full time limit to confirm would leave no time to reduce.
  Replayer quick = replayer;
  quick.timeout_seconds = sanitized || mode == Mode::kCompiler ? 15 : 4;
  quick.settings.proves = failure->oracle != "interpreter" || mode == Mode::kChecker;
  quick.settings.explains = false;
  const auto fails = [&](std::string_view candidate) {
    const std::optional<Failure> again = quick(candidate, sanitized);
    return again && again->signature() == signature;
  };
  const double start = now();
  const Result<Case> original = takes_bytes(mode) ? fail("") : parse_case(input);
  if (original) {
    const Case reduced = reduce(
        *original, [&](const Case& candidate) { return fails(print_case(candidate)); }, options.seconds,
        options.cancelled);
    finding.reduced = print_case(reduced);
    finding.instructions = written_instructions(reduced.shader);
    if (splits) finding.name += fingerprint(reduced.shader);
  } else {
    finding.reduced = reduce_bytes(finding.original, fails, [&] {
      return now() > start + options.seconds || (options.cancelled && options.cancelled());
    });
  }
  if (finding.reduced != finding.original && failure->cause != "hang") {
    finding.failure = replayer(finding.reduced, sanitized).value_or(*failure);
  }
  finding.reduce_seconds = now() - start;
  return finding;
}

std::string_view reduced_file(Mode mode) { return mode == Mode::kImport ? "case.spv" : "case.ssa"; }

std::string replay_command(const Settings& settings, const std::string& file) {
  return cat("lockstep fuzz --replay ", shell_quoted(file),
             takes_bytes(settings.mode) ? cat(" --mode ", to_string(settings.mode)) : "",
             settings.mode == Mode::kCompiler ? " --compiler " + shell_quoted(settings.compiler) : "");
}

Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory) {
  const std::string staging = cat(directory.substr(0, directory.rfind('/') + 1), ".staging");
  const std::pair<std::string_view, std::string> files[] = {
      {reduced_file(settings.mode), finding.reduced},
      {"original", finding.original},
      {"before.ssa", finding.failure.before},
      {"after.ssa", finding.failure.after},
      {"before.spv", settings.mode == Mode::kCompiler ? module_of(finding) : ""},
      {"inputs", finding.failure.inputs},
      {kReportFile, report(finding, settings, directory)}};
  remove_tree(staging);
  Result<> done = make_directories(staging);
  for (const auto& [name, bytes] : files) {
    if (done && (!bytes.empty() || name == files[0].first))
      done = write_file_atomically(cat(staging, '/', name), bytes);
  }
  if (done && std::rename(staging.c_str(), directory.c_str()) != 0)
    done = fail(cat(directory, ": cannot create: ", std::strerror(errno)));
  remove_tree(staging);
  return done;
}

}  // namespace lockstep::fuzz
