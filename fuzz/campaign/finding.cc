#include "fuzz/campaign/finding.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "fuzz/compiler/compiler.h"
#include "fuzz/generator/mutate.h"
#include "fuzz/generator/writer.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/worker.h"
#include "ir/interp/compare/compare.h"
#include "ir/spirv/import.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kFormat = "lockstep finding 1";

// Leaves out what only carries a value from where it goes wrong to where that shows.
std::set<std::string_view> computing_opcodes(const Shader& shader) {
  std::set<std::string_view> names;
  for (const Instr* instr : all_instructions(shader)) {
    const bool plumbing = instr->is(OpClass::kJump) || instr->is(OpClass::kConstruct) || instr->is_phi() ||
                          instr->op == Op::kLoad || instr->op == Op::kStore || instr->op == Op::kMov ||
                          instr->op == Op::kCall || instr->name.starts_with(kGuardName);
    if (!plumbing) names.insert(instr->info().name);
  }
  return names;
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
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch || !write_file_atomically(*scratch / "input", input)) return {};
  return Child([&] {
           setenv("ASAN_OPTIONS", "malloc_context_size=16:quarantine_size_mb=64", 0);
           return execute({program, "-artifact_prefix=" + (*scratch / ""), *scratch / "input"},
                          to_environment(settings));
         })
      .finish(seconds, was_interrupted);
}

std::string report(const Finding& finding, const Settings& settings, const std::string& directory) {
  const Failure& failure = finding.failure;
  std::string text =
      cat(failure.subject, ": ", failure.cause, " (oracle: ", failure.oracle, ")\n", trim(failure.details), "\n\n");
  if (!finding.culprit.empty()) text += cat("It first goes wrong at ", finding.culprit, ". ");
  if (!takes_bytes(settings.mode)) {
    text += cat("Reduced to ", finding.instructions, " instructions in ", fixed(finding.reduce_seconds, 1), " s. ");
  }
  return cat(text, "To replay it:\n  ", replay_command(settings, cat(directory, '/', reduced_file(settings.mode))),
             '\n');
}

// Empty if no flag is to blame.
std::string guilty_flag(const Case& input, const Settings& settings) {
  constexpr int kTrials = 48;
  const Result<spirv::Words> words = module_of(input);
  const Result<Shader> before =
      words.and_then([](const spirv::Words& module) { return spirv::import_module(module, {.is_validated = true}); });
  if (!before) return "";
  return Compiler::in_shell(settings.compiler, settings.compiler_seconds)
      .find_guilty_step(*words,
                        [&](const Compilation& partial) {
                          if (partial.outcome != Compilation::Outcome::kCompiled) return true;
                          const Result<Shader> after = spirv::import_module(partial.output, {.is_validated = true});
                          return after && search_difference(*before, *after, {.contract = Contract::float_shader()},
                                                            input.seed, 0, kTrials)
                                              .found;
                        })
      .value_or(Compiler::Step())
      .flag;
}

// Adds the culprit and the opcodes to the name, as in "compiler-wrong-result-ccp-idiv-ineg".
void name_by_shader(Finding& finding, const Case& reduced, const Settings& settings) {
  if (settings.mode == Mode::kCompiler) finding.culprit = guilty_flag(reduced, settings);
  finding.opcodes = computing_opcodes(reduced.shader);
  std::string suffix = finding.culprit.substr(std::min<size_t>(1, finding.culprit.size()));
  for (const std::string_view name : finding.opcodes) append(suffix, '-', name);
  finding.name = Failure{finding.failure.subject, finding.failure.cause + suffix}.signature();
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
  const double seconds = timeout_seconds + settings.outside_seconds();
  const Exit exit = sanitized ? run_sanitized(sanitized_program, alone, input, seconds)
                              : Child(test).finish(seconds, was_interrupted);
  if (exit.succeeded() || exit.end == Exit::End::kInterrupted) return std::nullopt;
  return read_failure(exit.output, exit.timed_out());
}

std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options) {
  std::optional<Failure> failure = replayer(input);
  const bool sanitized = !failure && !replayer.sanitized_program.empty();
  if (sanitized) failure = replayer(input, true);
  if (!failure) return std::nullopt;
  const std::string signature = failure->signature();
  Finding finding{
      .name = signature, .failure = *failure, .original = std::string(input), .reduced = std::string(input)};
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
  const double start = monotonic_seconds();
  const Result<Case> original = takes_bytes(mode) ? fail("") : parse_case(input);
  if (original) {
    const Case reduced = reduce(
        *original, [&](const Case& candidate) { return fails(print_case(candidate)); }, options.seconds,
        options.cancelled);
    finding.reduced = print_case(reduced);
    finding.instructions = written_instructions(reduced.shader);
    if (splits) name_by_shader(finding, reduced, replayer.settings);
  } else {
    finding.reduced = reduce_bytes(finding.original, fails, [&] {
      return monotonic_seconds() > start + options.seconds || (options.cancelled && options.cancelled());
    });
  }
  if (finding.reduced != finding.original && failure->cause != "hang") {
    finding.failure = replayer(finding.reduced, sanitized).value_or(*failure);
  }
  finding.reduce_seconds = monotonic_seconds() - start;
  return finding;
}

bool Finding::covers(const Finding& other) const {
  return name == other.name || (failure.signature() == other.failure.signature() && culprit == other.culprit &&
                                !opcodes.empty() && std::ranges::includes(other.opcodes, opcodes));
}

std::string_view reduced_file(Mode mode) {
  return mode == Mode::kImport ? "case.spv" : takes_bytes(mode) && mode != Mode::kText ? "case.txt" : "case.ssa";
}

Result<std::string> case_of_finding(const std::string& directory) {
  const Result<std::string> format = read_text_file(directory + "/format");
  if (!format) return fail(directory + ": is a directory, but holds no finding");
  if (trim(*format) != kFormat)
    return fail(cat(directory, ": its format is '", trim(*format).substr(0, 40), "', but this Lockstep reads only '",
                    kFormat, "'"));
  for (const std::string& name : list_directory(directory)) {
    if (name.starts_with("case.")) return cat(directory, '/', name);
  }
  return fail(directory + ": the finding has lost its case");
}

std::string replay_command(const Settings& settings, const std::string& file) {
  const bool has_own_limit = settings.mode == Mode::kCompiler && settings.compiler_seconds != Compiler::kDefaultSeconds;
  return cat("lockstep fuzz --replay ", quote_to_show(file),
             takes_bytes(settings.mode) ? cat(" --mode ", to_string(settings.mode)) : "",
             settings.mode == Mode::kCompiler ? " --compiler " + quote_to_show(settings.compiler) : "",
             has_own_limit ? cat(" --compiler-timeout ", settings.compiler_seconds) : "");
}

Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory) {
  const std::string staging = cat(directory.substr(0, directory.rfind('/') + 1), ".staging");
  const std::pair<std::string_view, std::string> files[] = {
      {reduced_file(settings.mode), finding.reduced},
      {"original", finding.original},
      {settings.mode == Mode::kMutants ? "before.spvasm" : "before.ssa", finding.failure.before},
      {settings.mode == Mode::kMutants ? "after.spvasm" : "after.ssa", finding.failure.after},
      {"before.spv", settings.mode == Mode::kCompiler
                         ? spirv::to_bytes(parse_case(finding.reduced).and_then(module_of).value_or(spirv::Words()))
                         : ""},
      {"format", cat(kFormat, '\n')},
      {"inputs", finding.failure.inputs},
      {"report.txt", report(finding, settings, directory)}};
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
