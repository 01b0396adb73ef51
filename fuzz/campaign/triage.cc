#include "fuzz/campaign/triage.h"

#include <bit>
#include <cstdlib>

#include "fuzz/compiler/patience.h"
#include "fuzz/oracles/equipment.h"
#include "fuzz/oracles/rewrite.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/worker.h"
#include "support/child.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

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

// Adds the culprit and the opcodes or the place to the name, as in "compiler-wrong-result-ccp-idiv-ineg".
void name_finding(Finding& finding, std::set<std::string> opcodes) {
  const Failure& failure = finding.failure;
  finding.culprit = failure.culprit;
  finding.opcodes = std::move(opcodes);
  // A flag's value makes no other pass of it.
  std::string suffix = failure.culprit.substr(0, failure.culprit.find_first_of("= "));
  if (!suffix.empty()) suffix = '-' + suffix.substr(std::min(suffix.find_first_not_of('-'), suffix.size()));
  // One fault in a pass breaks many of the validator's rules.
  for (const std::string& name :
       failure.oracle == "validator" && !failure.rewrite.empty() ? std::set<std::string>() : finding.opcodes)
    append(suffix, '-', name);
  if (!failure.place.empty() && failure.rewrite != kLeftBehind) append(suffix, '-', failure.neighbourhood());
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
  quick.thorough = quick.is_reducing = true;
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
  if (!failure && finding.reduced != finding.original) {
    failure = replayer(input);
    if (failure) finding.reduced = finding.original;
  }
  const bool was_cut_short = was_interrupted() || (replayer.cancelled && replayer.cancelled());
  const bool is_suspicion =
      finding.failure.cause == "hang" && replayer.settings.compiler_seconds > Patience::kLeastSeconds;
  if (!failure && (!was_cut_short || is_suspicion)) return std::nullopt;
  if (failure) finding.failure = std::move(*failure);
  name_by_rewrite(finding);
  return finding;
}

}  // namespace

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

}  // namespace lockstep::fuzz
