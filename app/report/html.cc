// The report as one page that needs no network. All text goes through escape(), and none is ever placed in the script.

#include <algorithm>
#include <map>
#include <set>

#include "app/report/counterexample.h"
#include "app/report/markup.h"
#include "app/report/report.h"
#include "ir/interp/machine/run.h"
#include "support/strings.h"

namespace lockstep::report {
namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kStyle[] = {
#embed "app/report/page.css" suffix(, 0)
};
constexpr char kScript[] = {
#embed "app/report/page.js" suffix(, 0)
};

// Beyond this many lanes, only the active ones get a column.
constexpr int kMaxIdleColumns = 8;

const char* tone(const Case& entry) { return entry.failed ? "bad" : entry.is_good() ? "good" : "open"; }

std::string listing(std::string_view title, std::string_view text, std::span<const std::string> marked) {
  std::string html = cat("<div><h2>", title, "</h2><pre>");
  for (const std::string_view line : split(trim(text), '\n')) {
    const auto is_this_line = [&](const std::string& mark) { return trim(mark) == trim(line); };
    html += std::ranges::any_of(marked, is_this_line) ? cat("<mark>", escape(line), "</mark>") : escape(line);
    html += '\n';
  }
  return html + "</pre></div>";
}

// A counterexample with a column for each lane and a row for each value.
class LaneGrid {
 public:
  // Of a whole workgroup it shows the lanes whose results differ.
  explicit LaneGrid(const Counterexample& counterexample) : inputs_(counterexample.inputs) {
    for (int lane = 0; lane < inputs_.subgroup_size && !inputs_.whole_workgroup; ++lane) {
      if (inputs_.active[lane] || inputs_.subgroup_size <= kMaxIdleColumns) lanes_.insert(lane);
    }
    for (const Observation& pair : counterexample.differences) lanes_.insert(pair.lane);
    if (lanes_.empty()) lanes_.insert(0);
  }

  void add_input(const Observation& input) { row(input.name)[input.lane] = {to_string(input.before)}; }

  void add_pair(const std::string& name, const Observation& pair) {
    row(name + " before")[pair.lane] = {describe_side(pair, pair.before)};
    row(name + " after")[pair.lane] = {describe_side(pair, pair.after), pair.before != pair.after};
  }

  std::string html() const {
    std::string html = "<div class=grid><table><tr><th>lane";
    for (const int lane : lanes_)
      html += cat(inputs_.whole_workgroup || inputs_.active[lane] ? "<th>" : "<th class=idle title=inactive>", lane);
    for (const auto& [name, cells] : rows_) {
      html += cat("<tr><th>", escape(name));
      const auto shared = cells.find(kAllLanes);
      if (shared != cells.end() && cells.size() == 1) {
        html += cell(shared->second, lanes_.size());
        continue;
      }
      for (const int lane : lanes_) {
        const auto found = cells.contains(lane) ? cells.find(lane) : shared;
        html += found != cells.end() ? cell(found->second, 1) : "<td>";
      }
    }
    return html + "</table></div>";
  }

 private:
  struct Cell {
    std::string text;
    bool differs = false;
  };
  using Row = std::map<int, Cell>;

  static std::string cell(const Cell& cell, size_t span) {
    return cat("<td colspan=", span, cell.differs ? " class=differs>" : ">", escape(cell.text));
  }

  Row& row(const std::string& name) {
    for (auto& [known, cells] : rows_) {
      if (known == name) return cells;
    }
    return rows_.emplace_back(name, Row()).second;
  }

  const Inputs& inputs_;
  std::set<int> lanes_;
  std::vector<std::pair<std::string, Row>> rows_;
};

std::string counterexample_html(const Counterexample& counterexample) {
  LaneGrid grid(counterexample);
  for (const Observation& input : counterexample.given) grid.add_input(input);
  if (counterexample.parting) {
    for (const Observation& pair : counterexample.parting->lanes) grid.add_pair("marked value", pair);
  }
  for (const Observation& pair : counterexample.differences) grid.add_pair(pair.name, pair);
  return cat(
      "<h2>Counterexample: subgroup size ", counterexample.inputs.subgroup_size, ", active lanes ",
      counterexample.inputs.whole_workgroup ? "the whole workgroup" : lanes_to_string(counterexample.inputs.active),
      "</h2>", grid.html());
}

std::string case_html(const Case& entry, bool open) {
  const std::string time = entry.seconds > 0 ? cat(" (", fixed(entry.seconds, 3), " s)") : "";
  std::string html = cat("<details data-verdict=\"", escape(entry.verdict), open ? "\" open>" : "\">",
                         "<summary><b class=", tone(entry), ">", escape(entry.verdict), "</b> ", escape(entry.name),
                         " <small>", escape(entry.reason), time, "</small></summary>");
  std::vector<std::string> parting_in_after;
  if (entry.where && !entry.where->after.text.empty()) parting_in_after.push_back(entry.where->after.text);
  if (entry.counterexample && entry.counterexample->kind != Counterexample::Kind::kInterface) {
    html += counterexample_html(*entry.counterexample);
    if (entry.counterexample->parting) parting_in_after.push_back(entry.counterexample->parting->value);
  }
  html += "<div class=pair>";
  if (!entry.before.empty()) html += listing("Before", entry.before, entry.parting_in_before);
  if (!entry.after.empty()) html += listing("After", entry.after, parting_in_after);
  html += "</div>";
  if (!entry.details.empty()) html += listing("Details", entry.details, {});
  return html + "</details>\n";
}

std::string chart(const Series& series) {
  constexpr double kLeft = 60, kWidth = 400, kBottom = 130, kHeight = 120;
  double last = 1;
  double highest = 1;
  for (const auto& [seconds, value] : series.points) {
    last = std::max(last, seconds);
    highest = std::max(highest, value);
  }
  std::string points;
  for (const auto& [seconds, value] : series.points) {
    points += cat(fixed(kLeft + kWidth * seconds / last, 1), ",", fixed(kBottom - kHeight * value / highest, 1), " ");
  }
  const auto label = [](double x, double y, const std::string& text) {
    return cat("<text text-anchor=end x=", x, " y=", y, ">", text, "</text>");
  };
  return cat("<div><h2>", escape(series.name), "</h2><svg viewBox=\"0 0 470 150\" role=img><path d=\"M", kLeft, " ",
             kBottom - kHeight, "v", kHeight, "h", kWidth, "\"/><polyline points=\"", points, "\"/>",
             label(kLeft - 5, kBottom - kHeight + 5, fixed(highest, 0)), label(kLeft - 5, kBottom, "0"),
             label(kLeft + kWidth, kBottom + 15, fixed(last, 0) + " s"), "</svg></div>");
}

std::string navigation(const Report& report) {
  std::map<std::string, std::vector<const Case*>> by_verdict;
  for (const Case& entry : report.cases) by_verdict[entry.verdict].push_back(&entry);
  std::string html = cat("<nav><button value=\"\">", report.cases.size(), " in all</button>");
  for (const auto& [verdict, cases] : by_verdict) {
    html += cat("<button class=", tone(*cases.front()), " value=\"", escape(verdict), "\">", cases.size(), " ",
                escape(verdict), "</button>");
  }
  return html + "<input type=search placeholder=\"Filter by name or reason\" aria-label=Filter></nav>\n";
}

}  // namespace

std::string to_html(const Report& report) {
  std::string html =
      cat("<!doctype html>\n<html lang=en><meta charset=utf-8>",
          "<meta name=viewport content=\"width=device-width\"><title>", escape(report.title), "</title>\n<style>\n",
          kStyle, "</style>\n<h1>", escape(report.title), "</h1><div class=pair>");
  for (const Series& series : report.series) html += chart(series);
  html += "</div>" + navigation(report);

  std::vector<const Case*> cases;
  for (const Case& entry : report.cases) cases.push_back(&entry);
  const auto rank = [](const Case* entry) { return entry->failed ? 0 : entry->is_good() ? 2 : 1; };
  std::ranges::stable_sort(cases, {}, rank);
  for (const Case* entry : cases) html += case_html(*entry, entry == cases[0] && (entry->failed || cases.size() == 1));
  return cat(html, "<script>\n", kScript, "</script>\n</html>\n");
}

}  // namespace lockstep::report
