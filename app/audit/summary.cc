#include "app/audit/summary.h"

#include <algorithm>
#include <functional>
#include <map>

#include "app/report/terminal.h"
#include "ir/io/io.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::audit {
namespace {

using report::Json;

constexpr std::string_view kVerdicts[] = {"proved", "refuted", "bounded",  "unknown",    "unsupported",
                                          "crash",  "hang",    "failed",   "invalid",    "unreadable",
                                          "error",  "skipped", "unpaired", "interrupted"};

// The shaders that got one verdict for one reason.
struct Group {
  std::string_view verdict;
  std::string reason;
  size_t count = 0;
  std::string_view example;
};

size_t count_of(const Summary& summary, const auto& holds) {
  size_t count = 0;
  for (const Audited& each : summary.shaders) count += std::invoke(holds, each) ? each.times : 0;
  return count;
}

size_t count_verdict(const Summary& summary, std::string_view verdict) {
  return count_of(summary, [&](const Audited& each) { return each.record.verdict == verdict; });
}

// How many proofs are vacuous, and how many of the others are of a shader against itself.
std::pair<size_t, size_t> idle_proofs(const Summary& summary) {
  return {count_of(summary, [](const Audited& each) { return each.record.is_proved() && each.record.vacuous; }),
          count_of(summary, [](const Audited& each) {
            return each.record.is_proved() && !each.record.vacuous && !each.record.changed;
          })};
}

// Its first line, without what only tells where in this shader it arose.
std::string general_reason(std::string_view reason) {
  return std::string(
      reason.substr(0, std::min({reason.find('\n'), reason.find(" (entry point "), reason.find(" at ")})));
}

// Whether each shader with this verdict is named, though it is no finding.
bool is_listed(const Record& record) {
  return record.verdict == "unreadable" || record.verdict == "error" || record.verdict == "unpaired";
}

// A reason may quote the module, so none of its lines starts at the margin.
std::string indented(const std::string& reason) { return replace_all(std::string(trim(reason)), "\n", "\n  "); }

// The commonest first.
std::vector<Group> group_reasons(const Summary& summary) {
  std::map<std::pair<std::string_view, std::string>, Group> groups;
  for (const Audited& each : summary.shaders) {
    if (!each.is_inconclusive() || is_listed(each.record) || each.record.verdict == "interrupted") continue;
    const std::string reason = general_reason(each.record.reason);
    ++groups.try_emplace({each.record.verdict, reason}, each.record.verdict, reason, 0, each.file.name)
          .first->second.count;
  }
  std::vector<Group> sorted;
  for (const auto& [key, group] : groups) sorted.push_back(group);
  std::ranges::stable_sort(sorted, std::greater(), &Group::count);
  return sorted;
}

std::string counted(size_t count, std::string_view noun) { return cat(count, ' ', noun, count == 1 ? "" : "s"); }

std::string known_line(const Audited& shader) {
  return KnownFindings::line_for(shader.record.verdict, shader.record.culprit, shader.file.name);
}

std::string describe(const Audited& shader, bool is_step) {
  const Record& record = shader.record;
  if (record.verdict == "unreadable")
    return cat(report::paint(record.verdict), ": ",
               indented(replace_all(record.reason, shader.file.path, printable(shader.file.path))), '\n');
  std::string text =
      cat(report::paint(record.verdict), shader.is_known ? " (known): " : ": ", printable(shader.file.path), ": ",
          indented(record.reason), record.kind.empty() ? "" : cat(" [kind: ", record.kind, ']'), '\n');
  if (shader.is_known || !record.is_finding()) return text;
  if (!record.culprit.empty()) text += cat(is_step ? "  at or before: " : "  first guilty: ", record.culprit, '\n');
  if (!record.kept.empty()) text += cat("  kept: ", printable(record.kept), '\n');
  return cat(text, record.details, "  as a known finding: ", known_line(shader), "\n\n");
}

// What findings with one cause have in common: the step, and the kind of harm with the opcode or decoration that shows
// it.
std::string cause_of(const Record& record) {
  std::string harm = record.verdict == "refuted" ? record.parting : general_reason(record.reason);
  if (record.kind == "interface" || record.kind == "undefined") {
    // Leaves out names and numbers.
    bool is_aside = false;
    for (const char letter : general_reason(record.reason)) {
      const bool toggles = letter == '\'' || letter == '(' || letter == ')';
      is_aside = is_aside != toggles;
      if (!is_aside && !toggles && (letter < '0' || letter > '9') && !(letter == ' ' && harm.ends_with(' ')))
        harm += letter;
    }
  }
  return cat(record.verdict, record.kind.empty() ? "" : cat(" [", record.kind, ']'),
             record.culprit.empty() ? "" : " at ", record.culprit, harm.empty() ? "" : ": ", trim(harm));
}

// The new findings by cause, in the order of each one's first.
std::vector<std::pair<std::string, std::vector<const Audited*>>> group_causes(const Summary& summary) {
  std::vector<std::pair<std::string, std::vector<const Audited*>>> causes;
  for (const Audited& each : summary.shaders) {
    if (!each.is_new_finding()) continue;
    const std::string cause = cause_of(each.record);
    auto group = std::ranges::find(causes, cause, [](const auto& known) { return known.first; });
    if (group == causes.end()) group = causes.insert(group, {cause, {}});
    group->second.push_back(&each);
  }
  return causes;
}

std::string describe_causes(const Summary& summary) {
  constexpr size_t kNamed = 5;
  std::string text;
  for (const auto& [cause, shaders] : group_causes(summary)) {
    text += describe(*shaders[0], summary.is_of_steps);
    if (shaders.size() == 1) continue;
    text.pop_back();
    append(text, "  ", shaders.size(), summary.is_of_steps ? " steps" : " shaders", " have this cause (", cause,
           "); --json lists all:\n");
    for (const Audited* each : std::span(shaders).subspan(1, std::min(shaders.size() - 1, kNamed)))
      append(text, "    ", printable(each->file.path), '\n');
    text += '\n';
  }
  return text;
}

std::string describe_reasons(const Summary& summary) {
  constexpr size_t kShown = 5;
  const std::vector<Group> groups = group_reasons(summary);
  std::string text;
  for (const std::string_view verdict : kVerdicts) {
    size_t shown = 0;
    for (const Group& group : groups) {
      if (group.verdict != verdict || shown == kShown) continue;
      if (shown++ == 0) text += cat("commonest reasons for ", verdict, ":\n");
      const std::string count = cat(group.count);
      text += cat(std::string(6 - std::min<size_t>(count.size(), 5), ' '), count, "  ", group.reason, " (as in ",
                  printable(group.example), ")\n");
    }
  }
  return text;
}

}  // namespace

void Summary::apply(KnownFindings known, bool is_whole) {
  for (Audited& each : shaders) {
    each.is_known = each.record.is_finding() && known.match(each.record.verdict, each.record.culprit, each.file.name);
  }
  for (const KnownFindings::Entry& entry : known.stale()) {
    const auto is_named = [&](const Audited& each) { return entry.names(each.file.name); };
    const bool is_all_here = is_whole || !entry.subject.contains('*');
    if (std::ranges::any_of(shaders, is_named) ? is_all_here : is_whole && is_shader_path(entry.subject))
      stale.push_back(entry);
  }
}

std::string to_text(const Summary& summary) {
  std::string text = describe_causes(summary);
  for (const Audited& each : summary.shaders) {
    if (each.is_known || is_listed(each.record)) text += describe(each, summary.is_of_steps);
  }
  for (const KnownFindings::Entry& entry : summary.stale) {
    text += cat("stale: ", summary.known_path, ':', entry.line, ": nothing was found for '", entry.text(), "'\n");
  }
  std::vector<std::string> counts;
  for (const std::string_view verdict : kVerdicts) {
    const size_t count = count_verdict(summary, verdict);
    if (count != 0 || verdict == "proved" || verdict == "refuted") counts.push_back(cat(count, ' ', verdict));
  }
  const size_t known = count_of(summary, [](const Audited& each) { return each.is_known; });
  const auto [vacuous, unchanged] = idle_proofs(summary);
  for (const std::string& warning : summary.warnings) text += cat("warning: ", warning, '\n');
  text += cat(describe_reasons(summary), summary.is_of_steps ? describe_passes(summary) : "",
              "audited: ", summary.subject, '\n');
  if (vacuous + unchanged != 0)
    text += cat("of the proofs, ", vacuous, " are vacuous, and ", unchanged,
                " others are of shaders that it left unchanged\n");
  return cat(text,
             counted(count_of(summary, [](const Audited&) { return true; }), summary.is_of_steps ? "step" : "shader"),
             ": ", join(counts, ", "), known != 0 ? cat("; ", counted(known, "known finding")) : "", " (",
             count_of(summary, [](const Audited& each) { return each.record.changed; }), " changed, ",
             count_of(summary, [](const Audited& each) { return each.record.cached; }), " from the cache, ",
             fixed(summary.seconds, 1), " s)\n");
}

void add_to_json(Json& json, const Summary& summary) {
  Json counts = Json::object();
  for (const std::string_view verdict : kVerdicts) counts.set(verdict, count_verdict(summary, verdict));
  Json reasons = Json::array();
  for (const Group& group : group_reasons(summary)) {
    reasons.push(Json::object(
        {{"verdict", group.verdict}, {"reason", group.reason}, {"count", group.count}, {"example", group.example}}));
  }
  Json stale = Json::array();
  for (const auto& entry : summary.stale) stale.push(Json::object({{"line", entry.line}, {"entry", entry.text()}}));
  Json shaders = Json::array();
  for (const auto& [file, record, is_known, times] : summary.shaders) {
    Json assumptions = Json::array();
    for (const std::string_view each : split(record.assumptions, '\n')) {
      if (!each.empty()) assumptions.push(each);
    }
    shaders.push(Json::object({{"path", file.path},
                               {"name", file.name},
                               {"partner", file.partner.empty() ? Json() : Json(file.partner)},
                               {"verdict", record.verdict},
                               {"reason", record.reason},
                               {"culprit", record.culprit.empty() ? Json() : Json(record.culprit)},
                               {"details", record.details},
                               {"kind", record.kind.empty() ? Json() : Json(record.kind)},
                               {"vacuous", record.vacuous},
                               {"assumptions", assumptions},
                               {"kept", record.kept.empty() ? Json() : Json(record.kept)},
                               {"known", is_known},
                               {"changed", record.changed},
                               {"cached", record.cached},
                               {"check_seconds", record.check_seconds},
                               {"compiler_seconds", record.compiler_seconds}}));
  }
  json.set("counts", counts)
      .set("findings", count_of(summary, &Audited::is_new_finding))
      .set("seconds", summary.seconds);
  const auto [vacuous, unchanged] = idle_proofs(summary);
  Json causes = Json::array();
  for (const auto& [cause, members] : group_causes(summary)) {
    Json names = Json::array();
    for (const Audited* each : members) names.push(each->file.name);
    causes.push(Json::object({{"cause", cause}, {"count", members.size()}, {"shaders", names}}));
  }
  json.set("causes", causes).set("audited", summary.subject).set("vacuous", vacuous).set("unchanged", unchanged);
  if (summary.is_of_steps) json.set("passes", passes_to_json(summary));
  json.set("warnings", Json::array(summary.warnings))
      .set("reasons", reasons)
      .set("stale", stale)
      .set("shaders", std::move(shaders));
}

std::string progress_line(size_t done, size_t total, size_t findings) {
  constexpr size_t kWidth = 30;
  const std::string found = findings != 0 ? cat("  ", counted(findings, "finding")) : "";
  if (total == 0) return cat(counted(done, "step"), found);
  const size_t filled = done * kWidth / total;
  return cat('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", done, '/', total, found);
}

}  // namespace lockstep::audit
