#include "fuzz/targets/worker.h"

#include <cstdio>
#include <cstdlib>

#include "fuzz/oracles/equipment.h"
#include "support/files.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Output is cut into sections by lines such as "==lockstep== cause".
constexpr std::string_view kMark = "\n==lockstep== ";
constexpr auto kSections =
    std::to_array<std::pair<std::string_view, std::string Failure::*>>({{"subject", &Failure::subject},
                                                                        {"cause", &Failure::cause},
                                                                        {"oracle", &Failure::oracle},
                                                                        {"before", &Failure::before},
                                                                        {"after", &Failure::after},
                                                                        {"inputs", &Failure::inputs},
                                                                        {"details", &Failure::details},
                                                                        {"culprit", &Failure::culprit},
                                                                        {"rewrite", &Failure::rewrite},
                                                                        {"place", &Failure::place},
                                                                        {"report", &Failure::report},
                                                                        {"amber", &Failure::amber},
                                                                        {"before assembly", &Failure::before_assembly},
                                                                        {"after assembly", &Failure::after_assembly}});

void write_section(std::string_view name, std::string_view text) {
  std::fputs(cat(kMark, name, '\n', text, kMark, "end\n").c_str(), stderr);
}

std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const size_t start = text.rfind(open);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

// "fadd.cc" from "prog: passes/fadd.cc:12: void f(): Assertion", or from a sanitizer's first frame in this project.
std::string_view crash_site(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    const size_t end = line.find(".cc:");
    const bool blames = line.contains("Assertion") || line.contains("runtime error") || trim(line).starts_with('#');
    if (!blames || end == std::string_view::npos || line.contains("libstdc++")) continue;
    const size_t start = line.find_last_of(" /", end) + 1;
    return line.substr(start, end - start);
  }
  return "";
}

}  // namespace

Result<Worker> Worker::start(Settings settings) {
  Result<Tally> tally = settings.directory.empty() ? Tally() : Tally::open(cat(settings.directory, kTallyFile), false);
  if (!tally) return std::unexpected(tally.error());
  return Worker(std::move(settings), std::move(*tally));
}

Worker::Worker(Settings settings, Tally tally)
    : settings_(std::move(settings)),
      tally_(std::move(tally)),
      coverage_(runs_passes(settings_.mode) || is_outside(settings_.mode)),
      equipment_(std::make_shared<Equipment>()) {}

// The first few of a kind are. Where a kind may hide several faults, so is a share of the rest, which falls as they
// grow, so that a common fault neither hides a rare one nor takes all the time.
bool Worker::is_worth_triage(const Failure& failure, uint64_t hash) {
  const uint64_t hits = tally_.add(
      cat(failure.signature(), failure.culprit, failure.rewrite.empty() || failure.culprit.empty() ? "" : " in part"),
      Count::kHits);
  if (!is_outside(settings_.mode)) return hits <= (splits_by_shader(settings_.mode) ? 200 : 3);
  const uint64_t first = failure.culprit.empty() && failure.cause != "hang"      ? 100
                         : failure.rewrite.empty() || failure.cause == "invalid" ? 3
                                                                                 : 20;
  return hash % hits < first;
}

bool Worker::test(std::string_view input) {
  const bool alone = settings_.directory.empty();
  const bool traces = alone && settings_.thorough;
  if (traces) write_section("started", "");
  const std::optional<Failure> failure = judge(
      input, settings_, tally_, coverage_,
      [&](std::string_view subject) {
        if (traces) write_section("subject", subject);
      },
      equipment_.get());
  tally_.raise(kEdgesRow, Count::kHits, coverage_.finish_input());
  if (!failure) return coverage_.was_new();
  if (alone) {
    for (const auto& [name, member] : kSections) write_section(name, (*failure).*member);
    std::abort();
  }
  tally_.add(failure->subject, Count::kHits);
  if (!is_worth_triage(*failure, hash_text(input))) return false;
  // Names sort by size, so that the smallest is reduced. On a full disk this fails, and the campaign stops by itself.
  std::ignore = write_file_atomically(
      cat(settings_.directory, kInbox, "failure-", hex(input.size(), 6), hex(hash_text(input), 16)), input);
  return false;
}

bool has_tested(std::string_view output) {
  return output.contains(cat(kMark, "started")) && !output.contains("LeakSanitizer has encountered a fatal error");
}

Failure read_failure(std::string_view output, bool timed_out) {
  Failure failure;
  for (const auto& [name, member] : kSections) failure.*member = between(output, cat(kMark, name, '\n'), kMark);
  if (failure.subject.empty()) failure.subject = "harness";
  if (!failure.cause.empty()) return failure;
  const size_t last = output.rfind(kMark);
  const std::string_view log = last == std::string_view::npos ? output : output.substr(output.find('\n', last + 1) + 1);
  const std::string_view site = crash_site(log);
  timed_out |= log.contains(kHangMessage);
  failure.cause = timed_out ? "hang" : site.empty() ? "crash" : cat("crash-", site);
  failure.oracle = timed_out                   ? "timeout"
                   : log.contains("Assertion") ? "assertion"
                   : log.contains("Sanitizer") ? "sanitizer"
                                               : "signal";
  failure.details = timed_out ? "it does not finish" : log.substr(0, 6000);
  return failure;
}

}  // namespace lockstep::fuzz
