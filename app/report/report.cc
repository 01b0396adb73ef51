#include "app/report/report.h"

#include "app/report/counterexample.h"
#include "app/report/markup.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::report {
namespace {

bool is_skipped(const Case& entry) { return !entry.failed && !entry.is_good(); }

std::string junit_case(const Case& entry, const std::string& suite) {
  const std::string head = cat("    <testcase classname=\"", suite, "\" name=\"", escape(entry.name), "\" time=\"",
                               fixed(entry.seconds, 3), "\"");
  const std::string message = escape(cat(entry.verdict, ": ", entry.reason));
  if (is_skipped(entry)) return cat(head, "><skipped message=\"", message, "\"/></testcase>\n");
  if (!entry.failed) return head + "/>\n";
  const std::string body = (entry.counterexample ? to_text(*entry.counterexample) : "") + entry.details;
  return cat(head, "><failure type=\"", escape(entry.verdict), "\" message=\"", message, "\">", escape(body),
             "</failure></testcase>\n");
}

}  // namespace

void attach_shaders(Case& entry, const Shader& before, const Shader& after) {
  constexpr size_t kMaxMarks = 8;
  entry.before = print_shader(before);
  entry.after = print_shader(after);
  if (entry.where && !entry.where->before.text.empty()) entry.parting_in_before.push_back(entry.where->before.text);
  if (!entry.counterexample || !entry.counterexample->parting) return;
  const Location place = entry.counterexample->parting->before;
  if (place.line == 0) return;
  for (const auto& function : before.functions()) {
    for (const Instr* instr : function->instructions()) {
      const bool is_there = instr->location.line == place.line && instr->location.column == place.column;
      if (is_there && !instr->is(OpClass::kJump) && entry.parting_in_before.size() < kMaxMarks) {
        entry.parting_in_before.push_back(print_instruction(*instr));
      }
    }
  }
}

std::string to_junit(const Report& report) {
  const std::string suite = escape(report.title);
  std::string cases;
  int failures = 0;
  int skipped = 0;
  double seconds = 0;
  for (const Case& entry : report.cases) {
    cases += junit_case(entry, suite);
    failures += entry.failed ? 1 : 0;
    skipped += is_skipped(entry) ? 1 : 0;
    seconds += entry.seconds;
  }
  return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", suite, "\" tests=\"",
             report.cases.size(), "\" failures=\"", failures, "\" errors=\"0\" skipped=\"", skipped, "\" time=\"",
             fixed(seconds, 3), "\">\n", cases, "  </testsuite>\n</testsuites>\n");
}

}  // namespace lockstep::report
