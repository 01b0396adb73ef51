#include "fuzz/targets/worker.h"

#include <cstdio>
#include <cstdlib>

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
                                                                        {"details", &Failure::details}});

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
    if (!blames || end == std::string_view::npos) continue;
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

void Worker::test(std::string_view input) {
  const bool alone = settings_.directory.empty();
  const bool traces = alone && settings_.thorough;
  const std::optional<Failure> failure = judge(input, settings_, tally_, coverage_, [&](std::string_view subject) {
    if (traces) write_section("subject", subject);
  });
  tally_.raise(kEdgesRow, Count::kHits, coverage_.finish_input());
  if (!failure) return;
  if (alone) {
    for (const auto& [name, member] : kSections) write_section(name, (*failure).*member);
    std::abort();
  }
  tally_.add(failure->subject, Count::kHits);
  if (tally_.add(failure->signature(), Count::kHits) > (splits_by_shader(settings_.mode) ? 200 : 3)) return;
  // Names sort by size, so that the smallest is reduced. On a full disk this fails, and the campaign stops by itself.
  std::ignore = write_file_atomically(
      cat(settings_.directory, kInbox, "failure-", hex(input.size(), 6), hex(hash_text(input), 16)), input);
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
