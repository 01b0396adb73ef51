// A rule's verdict as the command shows it: in the terminal, in JSON and in a report.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/prove/prove.h"
#include "app/report/json.h"
#include "app/report/report.h"

namespace lockstep::prove {

struct Entry {
  smt::Verdict verdict = smt::Verdict::kUnknown;
  WrongFor wrong_for = WrongFor::kUnsorted;
  std::string text;   // All of the verdict.
  std::string brief;  // The same without the counterexample's tables.
  report::Json row;
  report::Case in_report;
};

// `row` says which rule it is. `name` does so in a report, which shows the two sides if `has_shaders`.
Entry make_entry(Outcome outcome, report::Json row, std::string name, bool has_shaders);

// For crossing a pipe. The report's case then has its counterexample only as text.
std::string encode(const Entry& entry);
std::optional<Entry> decode(std::string_view bytes);

}  // namespace lockstep::prove
