#include "app/audit/log_audit.h"

#include <algorithm>

#include "app/audit/pool.h"
#include "support/lines.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

constexpr size_t kMostIllustrated = 100;

std::string name_of(const nir::Step& step) { return cat(step.shader, '/', step.number, '/', step.pass); }

}  // namespace

Result<> LogAudit::run(const Auditor& auditor, Summary& summary) {
  LineReader lines(path);
  nir::LogReader log([&] { return lines.next(); });
  std::map<size_t, nir::Step> running;
  std::map<size_t, Audited> entries;
  std::map<std::string, size_t> first_alike;
  uint64_t steps = 0;
  uint64_t matching = 0;

  const auto prepare = [&](size_t index) {
    while (std::optional<nir::Step> step = log.next()) {
      ++steps;
      const auto matches = [&](const std::string& pattern) { return matches_pattern(pattern, name_of(*step)); };
      if ((patterns.empty() || std::ranges::any_of(patterns, matches)) && matching++ % shards == shard)
        return running.emplace(index, std::move(*step)).second;
    }
    return false;
  };
  const auto work = [&](size_t index, const Tasks::Send& send) {
    auditor.audit(running.at(index), name, [&](const Record& record) { send(encode(record)); });
  };
  const auto finished = [&](size_t index, const std::string& sent, int signal) -> Result<> {
    const nir::Step step = std::move(running.extract(index).mapped());
    Audited entry{{cat(name, ':', step.after->first_line), name_of(step), true}, decode_sent(sent, signal)};
    Record& record = entry.record;
    record.culprit = step.pass;
    record.changed = step.before->lines != step.after->lines;
    on_record(record);
    if (keeps_refuted && record.is_finding() && refuted.size() < kMostIllustrated) refuted[entry.file.path] = step;
    if (!lists_all && !record.is_finding() && !entry.is_inconclusive()) {
      record.check_seconds = 0;
      index = first_alike.try_emplace(encode(record), index).first->second;
    }
    if (const auto [known, added] = entries.try_emplace(index, std::move(entry)); !added) ++known->second.times;
    return {};
  };
  const Result<> done = run_tasks({prepare, jobs, work, finished}).and_then([&] { return lines.status(); });
  for (auto& [index, entry] : entries) summary.shaders.push_back(std::move(entry));
  if (!done) return done;

  if (log.prints() == 0)
    return fail(cat(
        name, ": has no NIR. It takes a Mesa that was built with assertions, NIR_DEBUG=print, and no shader cache"));
  if (steps == 0) return fail(cat(name, ": has no step, since no shader is printed twice"));
  return matching != 0 ? Result<>() : fail(cat(name, ": no step matches; their names are STAGE-HASH/NUMBER/PASS"));
}

}  // namespace lockstep::audit
