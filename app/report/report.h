// Verdicts gathered for a file that someone opens later: JUnit XML for a CI system, or one offline HTML page.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/interp/compare/compare.h"
#include "smt/where.h"

namespace lockstep::report {

struct Case {
  std::string name;
  // One of the checker's verdicts, or the kind of a finding, such as "crash".
  std::string verdict;
  std::string reason;
  bool failed = false;  // Fails the run. A case that is neither this nor good is shown as skipped.
  double seconds = 0;
  std::string before;  // The shaders as text, or empty. Leave them out of proved cases in a large report.
  std::string after;
  std::optional<Counterexample> counterexample;
  std::vector<std::string> parting_in_before;  // The lines of `before` to mark; see attach_shaders().
  std::string details;                         // Shown as it is: a log, or the command that replays the case.

  std::optional<smt::Where> where = std::nullopt;

  bool is_good() const { return verdict == "proved" || verdict == "passed"; }
};

// A quantity of a campaign over time, such as coverage or speed.
struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points;  // Seconds, value.
};

struct Report {
  std::string title;
  std::vector<Case> cases;
  std::vector<Series> series;
};

// Fills in `before`, `after` and `parting_in_before`. Set the counterexample first.
void attach_shaders(Case& entry, const Shader& before, const Shader& after);

std::string to_junit(const Report& report);
std::string to_html(const Report& report);

}  // namespace lockstep::report
