// The part of a summary that only a log of steps has: its verdicts by pass, and what they take for granted.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "app/audit/summary.h"
#include "app/report/table.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// The last stands for every other verdict.
constexpr auto kColumns = std::to_array<std::string_view>({"proved", "refuted", "skipped", "unknown", "other"});
using Counts = std::array<size_t, kColumns.size()>;

std::map<std::string, Counts> count_by_pass(const Summary& summary) {
  std::map<std::string, Counts> passes;
  for (const Audited& each : summary.shaders)
    passes[each.record.culprit]
          [std::find(kColumns.begin(), kColumns.end() - 1, each.record.verdict) - kColumns.begin()] += each.times;
  return passes;
}

}  // namespace

std::string describe_passes(const Summary& summary) {
  report::Table table = {{"pass"}};
  table[0].insert(table[0].end(), kColumns.begin(), kColumns.end());
  for (const auto& [pass, counts] : count_by_pass(summary)) {
    table.push_back({pass});
    for (const size_t count : counts) table.back().push_back(count != 0 ? cat(count) : "-");
  }
  std::set<std::string_view> assumptions;
  for (const Audited& each : summary.shaders) assumptions.insert_range(split(each.record.assumptions, '\n'));
  assumptions.erase("");
  std::string text = report::to_text(table);
  for (const std::string_view each : assumptions) append(text, "some verdicts assume: ", each, '\n');
  return text;
}

report::Json passes_to_json(const Summary& summary) {
  report::Json passes = report::Json::array();
  for (const auto& [pass, counts] : count_by_pass(summary)) {
    report::Json row = report::Json::object({{"pass", pass}});
    for (size_t i = 0; i < kColumns.size(); ++i) row.set(kColumns[i], counts[i]);
    passes.push(std::move(row));
  }
  return passes;
}

}  // namespace lockstep::audit
