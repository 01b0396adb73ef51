#include "fuzz/campaign/finding.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "fuzz/compiler/compiler.h"
#include "fuzz/oracles/equipment.h"
#include "fuzz/oracles/rewrite.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/report/bug_report.h"
#include "fuzz/targets/worker.h"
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

std::string report(const Finding& finding, const Settings& settings, const std::string& directory) {
  const Failure& failure = finding.failure;
  std::string text =
      cat(failure.subject, ": ", failure.cause, " (oracle: ", failure.oracle, ")\n", trim(failure.details), "\n\n");
  if (!finding.culprit.empty()) text += cat("It first goes wrong at ", finding.culprit, ". ");
  if (!takes_bytes(settings.mode)) {
    text += cat("Reduced to ", finding.instructions, " instructions in ", fixed(finding.reduce_seconds, 1), " s. ");
  }
  return cat(text, "To replay it:\n  ",
             replay_command(settings, cat(directory, '/', reduced_file(settings.mode, finding.reduced))), '\n');
}

// Adds the culprit and the opcodes or the place to the name, as in "compiler-wrong-result-ccp-idiv-ineg".
void name_finding(Finding& finding, std::set<std::string> opcodes) {
  const Failure& failure = finding.failure;
  finding.culprit = failure.culprit;
  finding.opcodes = std::move(opcodes);
  // A flag's value makes no other pass of it.
  std::string suffix = failure.culprit.substr(0, failure.culprit.find_first_of("= "));
  if (!suffix.empty()) suffix = '-' + suffix.substr(std::min(suffix.find_first_not_of('-'), suffix.size()));
  // One fault in a pass breaks many of the validator's rules.
  for (const std::string& name : failure.oracle == "validator" && !failure.rewrite.empty() ? std::set<std::string>() : finding.opcodes) append(suffix, '-', name);
  if (!failure.place.empty()) append(suffix, '-', failure.place.substr(failure.place.rfind(':') + 1));
  finding.name = Failure{failure.subject, failure.cause + suffix}.signature();
}

void name_by_rewrite(Finding& finding) {
  std::set<std::string> opcodes;
  for (const std::string_view word : split(finding.failure.rewrite, ' ')) {
    if (!word.empty()) opcodes.emplace(word);
  }
  name_finding(finding, std::move(opcodes));
}

// What is under test has processes of its own, so the candidates need none. One child tries them all, with the driver
// kept open, and leaves each that it takes in a file, so that it can be stopped at any moment.
std::string reduce_outside(const Finding& finding, const Settings& settings, const TriageOptions& options) {
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch || options.seconds <= 0) return finding.original;
  const Failure& wanted = finding.failure;
  Settings quick = settings;
  quick.thorough = true;
  quick.explains = quick.locates = false;
  quick.proves = wanted.oracle == "checker";
  Child([&] {
    setenv("TMPDIR", scratch->path().c_str(), 1);
    Tally tally;
    Coverage none(false);
    Equipment equipment;
    const auto fails = [&](const Case& candidate) {
      const std::string text = print_case(candidate);
      const std::optional<Failure> again = judge(text, quick, tally, none, nullptr, &equipment);
      return again && again->signature() == wanted.signature() && again->culprit == wanted.culprit &&
             write_file_atomically(*scratch / "best", text);
    };
    Case original = parse_case(finding.original).value();
    original.mode = settings.mode;
    reduce(original, fails, options.seconds);
    return 0;
  }).finish(options.seconds, options.cancelled);
  return read_file(*scratch / "best").value_or(finding.original);
}

// The first look is a quick one. Only the last explains, writes the report, and gives a hang all its time.
std::optional<Finding> triage_outside(std::string_view input, const Replayer& replayer, const TriageOptions& options) {
  Replayer quick = replayer;
  quick.settings.explains = false;
  std::optional<Failure> failure = (options.seconds > 0 || options.is_known ? quick : replayer)(input);
  if (!failure || failure->subject == kFrontEnd) return std::nullopt;
  Finding finding{.failure = std::move(*failure), .original = std::string(input), .reduced = std::string(input)};
  name_by_rewrite(finding);
  if (options.is_known ? options.is_known(finding) : options.seconds <= 0) return finding;
  const double start = monotonic_seconds();
  finding.reduced = reduce_outside(finding, replayer.settings, options);
  finding.reduce_seconds = monotonic_seconds() - start;
  failure = replayer(finding.reduced);
  // A smaller shader may be merely slow where the first one hangs.
  if (!failure && finding.reduced != finding.original && (failure = replayer(input)))
    finding.reduced = finding.original;
  const bool was_cut_short = was_interrupted() || (replayer.cancelled && replayer.cancelled());
  const bool is_suspicion =
      finding.failure.cause == "hang" && replayer.settings.compiler_seconds > kLeastPatienceSeconds;
  if (!failure && (!was_cut_short || is_suspicion)) return std::nullopt;
  if (failure) finding.failure = std::move(*failure);
  name_by_rewrite(finding);
  return finding;
}

}  // namespace

std::optional<Failure> Replayer::operator()(std::string_view input, bool sanitized) const {
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch || !write_file_atomically(*scratch / "input", input)) return std::nullopt;
  Settings alone = settings;
  alone.directory.clear();
  alone.thorough = true;
  const auto test = [&] {
    setenv("TMPDIR", scratch->path().c_str(), 1);
    if (!sanitized) {
      Worker::start(alone)->test(input);
      return 0;
    }
    setenv("ASAN_OPTIONS", "malloc_context_size=16:quarantine_size_mb=64", 0);
    return execute({sanitized_program, "-artifact_prefix=" + (*scratch / ""), *scratch / "input"},
                   to_environment(alone));
  };
  // A compiler runs once for the failure, and again for each flag that might be left out.
  constexpr double kMostRuns = 64;
  const Exit exit =
      Child(test, {.log = *scratch / "log"}).finish(timeout_seconds + (kMostRuns * settings.outside_seconds()), [&] {
        return was_interrupted() || (cancelled && cancelled());
      });
  if (exit.succeeded() || exit.end == Exit::End::kInterrupted) return std::nullopt;
  const std::string output = read_file(*scratch / "log").value_or(exit.output);
  if (has_tested(output)) return read_failure(output, exit.timed_out());
  const std::string_view said = trim(output);
  std::fputs(cat("warning: the sanitizers do not run here: ", said.substr(said.rfind('\n') + 1), '\n').c_str(), stderr);
  return std::nullopt;
}

std::optional<Finding> triage(std::string_view input, const Replayer& replayer, const TriageOptions& options) {
  const Mode mode = replayer.settings.mode;
  if (is_outside(mode)) {
    std::optional<Finding> finding = triage_outside(input, replayer, options);
    if (finding && !finding->failure.report.empty())
      finding->instructions = written_instructions(parse_case(finding->reduced).value());
    return finding;
  }
  std::optional<Failure> failure = replayer(input);
  const bool sanitized = !failure && !replayer.sanitized_program.empty();
  if (sanitized) failure = replayer(input, true);
  if (!failure) return std::nullopt;
  const std::string signature = failure->signature();
  Finding finding{
      .name = signature, .failure = *failure, .original = std::string(input), .reduced = std::string(input)};
  const bool splits = splits_by_shader(mode) && failure->cause != "hang" && !failure->cause.starts_with("crash-");
  if (!splits && options.is_known && options.is_known(finding)) return finding;

  // What takes the full time limit to confirm would leave no time to reduce.
  Replayer quick = replayer;
  quick.timeout_seconds = sanitized ? 15 : 4;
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
    if (splits) name_finding(finding, computing_opcodes(reduced.shader));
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

// Passes share their code for folding, so the same rewrite is one fault whichever made it.
bool Finding::covers(const Finding& other) const {
  const bool is_alike = std::ranges::includes(other.opcodes, opcodes) || std::ranges::includes(opcodes, other.opcodes);
  return name == other.name || (failure.signature() == other.failure.signature() && !opcodes.empty() && !other.opcodes.empty() && is_alike);
}

std::string_view reduced_file(Mode mode, std::string_view reduced) {
  if (is_outside(mode) && reduced.starts_with("; program:")) return "case.txt";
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
  const bool has_own_limit = is_outside(settings.mode) && settings.compiler_seconds != Compiler::kDefaultSeconds;
  const bool has_own_flags =
      !settings.flags.empty() && settings.flags != Sequence(settings.compiler, settings.compiler_seconds).usual_flags();
  return cat("lockstep fuzz --replay ", quote_to_show(file),
             takes_bytes(settings.mode) ? cat(" --mode ", to_string(settings.mode)) : "",
             settings.mode == Mode::kCompiler ? " --compiler " + quote_to_show(settings.compiler) : "",
             has_own_flags ? " --flags " + quote_to_show(quote_command(settings.flags)) : "",
             has_own_limit ? cat(" --compiler-timeout ", settings.compiler_seconds) : "");
}

Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory) {
  const std::string staging = cat(directory.substr(0, directory.rfind('/') + 1), ".staging");
  const Result<Case> reduced = is_outside(settings.mode) ? parse_case(finding.reduced) : fail("");
  const Program source = reduced && reduced->program && reduced->program->stage ? *reduced->program : Program();
  const std::string source_file = cat("shader.", source.extension());
  const std::pair<std::string_view, std::string> files[] = {
      {reduced_file(settings.mode, finding.reduced), finding.reduced},
      {"original", finding.original},
      {settings.mode == Mode::kMutants ? "before.spvasm" : "before.ssa", finding.failure.before},
      {settings.mode == Mode::kMutants ? "after.spvasm" : "after.ssa", finding.failure.after},
      {"before.spv",
       spirv::to_bytes(reduced.and_then([](const Case& input) { return module_of(input); }).value_or(spirv::Words()))},
      {source_file, source.text},
      {kBeforeAssembly, finding.failure.before_assembly},
      {kAfterAssembly, finding.failure.after_assembly},
      {kAmberScript, finding.failure.amber},
      {"report.md", finding.failure.report},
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
