#include "app/filetest/file_test.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "smt/check.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr std::string_view kExpectedMark = "\n// expected:\n";
constexpr std::string_view kUnchanged = "unchanged";
// Generous, so that a busy machine does not turn a proof into `unknown`.
constexpr double kTimeoutSeconds = 120;

// The rest of the line "// KEY: ..." among the comments that open the file.
std::string_view setting(std::string_view text, std::string_view key, std::string_view otherwise = "") {
  const std::string prefix = cat("// ", key, ":");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(prefix)) return trim(line.substr(prefix.size()));
    if (!line.starts_with("//") && !trim(line).empty()) break;
  }
  return otherwise;
}

std::string as_comment(std::string_view text) {
  std::string out;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) out += cat("// ", line, '\n');
  }
  return out;
}

Result<passes::Pipeline> parse_pipeline(std::string_view text, std::span<const passes::Pass> known) {
  if (text.empty()) return fail("a file test opens with a comment such as '// passes: opt_fsat'");
  if (text == "default") return passes::default_pipeline();
  Result<std::vector<passes::Step>> steps = passes::parse_steps(text, known);
  if (!steps) return std::unexpected(steps.error());
  return passes::Pipeline{.steps = std::move(*steps)};
}

Result<> check_step(const passes::StepReport& report, std::string_view verdict) {
  if (const Result<> valid = validate(report.after); !valid)
    return fail(cat("left invalid IR: ", valid.error().message));
  const std::string after = print_shader(report.after);
  if (report.changed != (after != print_shader(report.before))) {
    return fail(report.changed ? "reported progress and changed nothing"
                               : "changed the shader and reported no progress");
  }
  Shader repeated = report.before.clone();
  passes::run_pass(repeated, report.step, report.target);
  if (print_shader(repeated) != after) return fail("gave another result for a copy of the shader");
  if (passes::run_pass(repeated, report.step, report.target) || print_shader(repeated) != after) {
    return fail(cat("did more on a second run:\n", print_shader(repeated)));
  }
  if (!report.changed) return {};
  if (verdict == kUnchanged) return fail(cat("must not change this shader, but made it:\n", after));
  const Result<smt::CheckResult> result =
      smt::check(report.before, report.after,
                 {.contract = report.step.pass->contract, .target = report.target, .timeout_seconds = kTimeoutSeconds});
  if (!result) return std::unexpected(result.error());
  // A test of a pass need not write anything, but it must be able to run.
  if (to_string(result->verdict) == verdict && !(result->vacuous && result->reason.contains("undefined behaviour")))
    return {};
  return fail(cat("is ", to_string(result->verdict), ", not ", verdict, ": ", result->reason, '\n', after));
}

// Only the functions, unless the declarations have changed too.
std::string describe_change(const Shader& before, const Shader& after) {
  const std::string old_text = print_shader(before);
  const std::string new_text = print_shader(after);
  const size_t declarations = new_text.find("\n\n") + 2;
  return old_text.starts_with(new_text.substr(0, declarations)) ? new_text.substr(declarations) : new_text;
}

Result<> run_file(const std::string& path, std::span<const passes::Pass> known, bool update) {
  const Result<FileTest> test = read_file_test(path, known);
  if (!test) return std::unexpected(test.error());
  const Result<std::string> output = run_file_test(*test);
  if (!output) return std::unexpected(output.error());
  if (*output == test->expected) return {};
  if (update)
    return write_file_atomically(path, output->empty() ? test->source : cat(test->source, kExpectedMark, *output));
  return fail(cat(path, ": expected\n", test->expected, "but got\n", *output, "If that is right, run with --update."));
}

void add_files(const std::string& path, std::vector<std::string>& files) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return files.push_back(path);
  const size_t first = files.size();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path, error)) {
    if (entry.path().extension() == ".ssa") files.push_back(entry.path());
  }
  std::ranges::sort(std::span(files).subspan(first));
}

}  // namespace

Result<FileTest> read_file_test(const std::string& path, std::span<const passes::Pass> known) {
  Result<std::string> text = read_text_file(path);
  if (!text) return std::unexpected(text.error());
  if (!text->ends_with('\n')) *text += '\n';
  Result<Shader> shader = parse_shader(*text, path);
  if (!shader) return std::unexpected(shader.error());
  Result<passes::Pipeline> pipeline = parse_pipeline(setting(*text, "passes"), known);
  if (!pipeline) return fail(cat(path, ": ", pipeline.error().message));
  const Result<Target> target = parse_target(setting(*text, "target", "generic"));
  if (!target) return fail(cat(path, ": ", target.error().message));
  const size_t mark = text->find(kExpectedMark);
  return FileTest{.path = path,
                  .shader = std::move(*shader),
                  .pipeline = std::move(*pipeline),
                  .target = *target,
                  .verdict = std::string(setting(*text, "verdict", "proved")),
                  .source = text->substr(0, mark),
                  .expected = mark == std::string::npos ? "" : text->substr(mark + kExpectedMark.size())};
}

Result<std::string> run_file_test(const FileTest& test) {
  Shader shader = test.shader.clone();
  std::string notes;
  std::string failure;
  const bool changed = run_pipeline(shader, test.pipeline, test.target, [&](const passes::StepReport& report) {
    for (const std::string& note : report.notes) notes += cat("note: ", note, '\n');
    const Result<> checked = check_step(report, test.verdict);
    if (!checked) failure = cat(test.path, ": ", to_string(report.step), " ", checked.error().message);
    return checked.has_value();
  });
  if (!failure.empty()) return fail(failure);
  if (!changed && test.verdict != kUnchanged) {
    return fail(cat(test.path, ": nothing changed. If nothing should, write '// verdict: unchanged'."));
  }
  return as_comment(changed ? cat(describe_change(test.shader, shader), notes) : notes);
}

int file_test_main(int argc, char** argv, std::span<const passes::Pass> known) {
  // Under `bazel run`, paths are meant from where the user stands.
  std::error_code error;
  if (const char* caller = std::getenv("BUILD_WORKING_DIRECTORY")) std::filesystem::current_path(caller, error);
  std::vector<std::string> files;
  bool update = false;
  for (const std::string argument : std::span(argv, argc).subspan(1)) {
    update = update || argument == "--update";
    if (argument != "--update") add_files(argument, files);
  }
  if (files.empty()) {
    std::fputs("no file tests given. Usage: filetest [--update] FILE_OR_FOLDER...\n", stderr);
    return 2;
  }
  size_t failed = 0;
  for (const std::string& file : files) {
    const Result<> result = run_file(file, known, update);
    if (!result) std::printf("FAILED %s\n\n", result.error().message.c_str());
    failed += result ? 0 : 1;
  }
  std::printf("%zu passed, %zu failed\n", files.size() - failed, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace lockstep
