#include "app/report/where.h"

#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {
namespace {

std::string describe(bool is_after, const smt::Where::Value& value, const Sources& sources) {
  const std::string_view side = is_after ? "after:  " : "before: ";
  const std::string path = printable(is_after ? sources.after : sources.before);
  if (value.text.empty()) return "";
  const uint32_t line = value.location.line;
  if (line == 0) return cat("    ", side, value.text, '\n');
  const std::string source = path.empty() ? "" : printable(sources.line_of(is_after, line));
  return cat("    ", side, value.text, "    at ", path.empty() ? "line " : path + ':', line, source.empty() ? "" : ": ",
             source, '\n');
}

Json to_json(const smt::Where::Value& value) {
  return value.text.empty() ? Json() : Json::object({{"value", value.text}, {"line", value.location.line}});
}

}  // namespace

std::string to_text(const smt::Where& where, const Sources& sources) {
  std::string text = cat("  where: ", printable(where.subject), '\n', describe(false, where.before, sources),
                         describe(true, where.after, sources), "  ", printable(where.evidence), '\n');
  for (const std::string& advice : where.advice) append(text, "  try ", advice, '\n');
  return text;
}

Json to_json(const smt::Where& where) {
  return Json::object({{"subject", where.subject},
                       {"before", to_json(where.before)},
                       {"after", to_json(where.after)},
                       {"differs_as_written", where.differs_as_written ? Json(*where.differs_as_written) : Json()},
                       {"evidence", where.evidence},
                       {"try", Json::array(where.advice)}});
}

}  // namespace lockstep::report
