#include "app/prove/mesa/all_rules.h"

#include <algorithm>

#include "app/audit/pool.h"
#include "app/prove/mesa/judge.h"
#include "support/strings.h"
#include "support/watchdog.h"

namespace lockstep::prove {
namespace {

using report::Json;
using smt::Verdict;

// A lowering may be proved twice, and a refutation is then sorted. The checker stops well within that by itself.
constexpr double kMostTimeouts = 5;
constexpr double kSpareSeconds = 10;
constexpr double kMostMemory = 1.1;

Entry entry_of(Outcome outcome, const MesaRule& rule, const MesaRun& run) {
  const Json row = Json::object({{"rule", rule.text},
                                 {"file", run.file},
                                 {"line", rule.line != 0 ? Json(rule.line) : Json()},
                                 {"pass", rule.pass},
                                 {"read_as", rule.obstacle.empty() ? Json(rule.translation) : Json()}});
  const bool has_shaders = run.keeps_shaders && outcome.result.verdict != Verdict::kProved;
  const std::string name = cat(run.file, rule.line != 0 ? cat(":", rule.line) : "", ": ", rule.text);
  return make_entry(std::move(outcome), row, name, has_shaders);
}

}  // namespace

Result<std::vector<Entry>> prove_mesa_rules(std::span<const MesaRule> rules, const MesaRun& run) {
  std::vector<Entry> entries(rules.size());
  size_t done = 0;
  const auto unknown = [&](size_t index, std::string reason) {
    return entry_of({.result = {.reason = std::move(reason)}}, rules[index], run);
  };
  const auto work = [&](size_t index, const audit::Tasks::Send& send) {
    smt::CheckOptions options = run.options;
    if (!options.dump_directory.empty()) options.dump_directory += cat("/", index + 1);
    const auto give_up = [&](Watchdog::Limit limit) {
      send(encode(
          unknown(index, limit == Watchdog::Limit::kTime ? smt::out_of_time(options) : smt::out_of_memory(options))));
      return 0;
    };
    const Entry entry = [&] {
      const Watchdog watchdog((kMostTimeouts * options.timeout_seconds) + kSpareSeconds,
                              resident_megabytes() + (kMostMemory * options.memory_megabytes), give_up);
      return entry_of(prove_mesa_rule(rules[index], run.file, options), rules[index], run);
    }();
    send(encode(entry));
  };
  const auto finished = [&](size_t index, const std::string& sent, int signal) {
    std::optional<Entry> entry = decode(sent);
    entries[index] = entry ? std::move(*entry) : unknown(index, cat("the checker died of signal ", signal));
    if (run.progress) run.progress(++done);
    return Result<>();
  };
  const auto exists = [&](size_t index) { return index < rules.size(); };
  return audit::run_tasks({exists, run.jobs, work, finished}).transform([&] { return std::move(entries); });
}

std::string list_unproved(std::span<const Entry> entries) {
  struct Group {
    std::string_view title;
    Verdict verdict;
    WrongFor wrong_for = WrongFor::kUnsorted;
  };
  constexpr Group kGroups[] = {{"Not read", Verdict::kUnsupported},
                               {"Not decided", Verdict::kUnknown},
                               {"Wrong only for NaN, Inf or a zero's sign", Verdict::kRefuted, WrongFor::kSpecial},
                               {"Wrong for such values, and not decided for others", Verdict::kRefuted},
                               {"Wrong for ordinary values", Verdict::kRefuted, WrongFor::kOrdinary}};
  std::string text;
  for (const Group& group : kGroups) {
    std::vector<std::string> items;
    for (const Entry& entry : entries) {
      if (entry.verdict == group.verdict && entry.wrong_for == group.wrong_for)
        items.push_back(cat(entry.in_report.name, "\n  ", entry.brief, "\n"));
    }
    if (!items.empty()) append(text, group.title, " (", items.size(), "):\n", join(items, ""), "\n");
  }
  return text;
}

}  // namespace lockstep::prove
