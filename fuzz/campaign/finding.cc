#include "fuzz/campaign/finding.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "fuzz/compiler/sequence.h"
#include "fuzz/report/bug_report.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kFormat = "lockstep finding 1";

std::string report(const Finding& finding, const Settings& settings, const std::string& directory) {
  const Failure& failure = finding.failure;
  std::string text =
      cat(failure.subject, ": ", failure.cause, " (oracle: ", failure.oracle, ")\n", trim(failure.details), "\n\n");
  if (!finding.culprit.empty()) text += cat("It first goes wrong at ", finding.culprit, ". ");
  if (!takes_bytes(settings.mode)) {
    text += cat("Reduced to ", finding.instructions, " instructions in ", fixed(finding.reduce_seconds, 1), " s. ");
  }
  return cat(text, "To replay it:\n  ",
             replay_command(settings, cat(directory, '/', reduced_file(settings.mode, finding.reduced))), '\n');
}

}  // namespace

// Passes share their code for folding, so the same rewrite is one fault whichever made it.
bool Finding::covers(const Finding& other) const {
  if (failure.rewrite == kLeftBehind || other.failure.rewrite == kLeftBehind)
    return name == other.name || (!failure.place.empty() && failure.neighbourhood() == other.failure.neighbourhood());
  const bool is_alike = std::ranges::includes(other.opcodes, opcodes) || std::ranges::includes(opcodes, other.opcodes);
  return name == other.name ||
         (failure.signature() == other.failure.signature() && !opcodes.empty() && !other.opcodes.empty() && is_alike);
}

std::string_view reduced_file(Mode mode, std::string_view reduced) {
  if (is_outside(mode) && reduced.starts_with("; program:")) return "case.txt";
  return mode == Mode::kImport ? "case.spv" : takes_bytes(mode) && mode != Mode::kText ? "case.txt" : "case.ssa";
}

Result<std::string> case_of_finding(const std::string& directory) {
  const Result<std::string> format = read_text_file(directory + "/format");
  if (!format) return fail(directory + ": is a directory, but holds no finding");
  if (trim(*format) != kFormat)
    return fail(cat(directory, ": its format is '", trim(*format).substr(0, 40), "', but this Lockstep reads only '",
                    kFormat, "'"));
  for (const std::string& name : list_directory(directory)) {
    if (name.starts_with("case.")) return cat(directory, '/', name);
  }
  return fail(directory + ": the finding has lost its case");
}

std::string replay_command(const Settings& settings, const std::string& file) {
  const bool has_own_limit = is_outside(settings.mode) && settings.compiler_seconds != Compiler::kDefaultSeconds;
  const bool has_own_flags =
      !settings.flags.empty() && settings.flags != Sequence(settings.compiler, settings.compiler_seconds).usual_flags();
  return cat("lockstep fuzz --replay ", quote_to_show(file),
             takes_bytes(settings.mode) ? cat(" --mode ", to_string(settings.mode)) : "",
             settings.mode == Mode::kCompiler ? " --compiler " + quote_to_show(settings.compiler) : "",
             has_own_flags ? " --flags " + quote_to_show(quote_command(settings.flags)) : "",
             has_own_limit ? cat(" --compiler-timeout ", settings.compiler_seconds) : "");
}

Result<> save_finding(const Finding& finding, const Settings& settings, const std::string& directory) {
  const std::string staging = cat(directory.substr(0, directory.rfind('/') + 1), ".staging");
  const Result<Case> reduced = is_outside(settings.mode) ? parse_case(finding.reduced) : fail("");
  const Program source = reduced && reduced->program && reduced->program->stage ? *reduced->program : Program();
  const std::string source_file = cat("shader.", source.extension());
  const std::pair<std::string_view, std::string> files[] = {
      {reduced_file(settings.mode, finding.reduced), finding.reduced},
      {"original", finding.original},
      {settings.mode == Mode::kMutants ? "before.spvasm" : "before.ssa", finding.failure.before},
      {settings.mode == Mode::kMutants ? "after.spvasm" : "after.ssa", finding.failure.after},
      {"before.spv",
       spirv::to_bytes(reduced.and_then([](const Case& input) { return module_of(input); }).value_or(spirv::Words()))},
      {source_file, source.text},
      {kBeforeAssembly, finding.failure.before_assembly},
      {kAfterAssembly, finding.failure.after_assembly},
      {kAmberScript, finding.failure.amber},
      {"report.md", finding.failure.report},
      {"format", cat(kFormat, '\n')},
      {"inputs", finding.failure.inputs},
      {"report.txt", report(finding, settings, directory)}};
  remove_tree(staging);
  Result<> done = make_directories(staging);
  for (const auto& [name, bytes] : files) {
    if (done && (!bytes.empty() || name == files[0].first))
      done = write_file_atomically(cat(staging, '/', name), bytes);
  }
  if (done && std::rename(staging.c_str(), directory.c_str()) != 0)
    done = fail(cat(directory, ": cannot create: ", std::strerror(errno)));
  remove_tree(staging);
  return done;
}

}  // namespace lockstep::fuzz
