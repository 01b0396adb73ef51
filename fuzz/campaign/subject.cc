// The file has its version on the first line, and then a key and a value on each, quoted as for a shell.
#include "fuzz/campaign/subject.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "fuzz/campaign/engine.h"
#include "fuzz/targets/worker.h"
#include "passes/registry.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kFile = "/subject";
constexpr std::string_view kFormat = "lockstep subject 1";

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool are_alike(Mode first, Mode second) { return first == second || (runs_passes(first) && runs_passes(second)); }

// The keys are those of the command line, so a command that replays a finding reads the same way.
Result<Subject> from_words(std::span<const std::string> words) {
  Subject subject;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string& value = words[i + 1];
    if (words[i] == "--mode") {
      const Result<Mode> mode = parse_mode(value);
      if (!mode) return std::unexpected(mode.error());
      subject.mode = *mode;
    } else if (words[i] == "--pass") {
      subject.passes.push_back(value);
    } else if (words[i] == "--compiler") {
      subject.mode = Mode::kCompiler;
      subject.compiler = value;
    } else if (words[i] == "--flag") {
      subject.flags.push_back(value);
    } else if (words[i] != "--compiler-timeout" ||
               std::from_chars(value.data(), value.data() + value.size(), subject.compiler_seconds).ec != std::errc()) {
      return fail(cat("it has '", words[i], ' ', value, "', which is no setting"));
    }
  }
  if (words.size() % 2 != 0) return fail(cat("'", words.back(), "' lacks its value"));
  return subject;
}

std::optional<Mode> mode_of(std::string_view input) {
  const Result<Case> parsed = parse_case(input);
  return parsed ? parsed->mode : std::nullopt;
}

std::optional<Subject> infer(const std::string& directory) {
  constexpr std::string_view kReplay = "lockstep fuzz --replay ";
  std::optional<Subject> reported;
  std::vector<std::string> files;
  for (const std::string_view part : {kInbox, kUnconfirmed, kFindings, kCorpus}) {
    for (const std::string& name : list_directory(cat(directory, part))) files.push_back(cat(directory, part, name));
  }
  std::optional<Mode> mode;
  for (const std::string& path : files) {
    const std::string report = read_text_file(path + "/report.txt").value_or("");
    if (!mode) mode = mode_of(read_text_file(report.empty() ? path : path + "/case.ssa").value_or(""));
    const size_t at = report.rfind(kReplay);
    if (at == std::string::npos || (reported && !reported->compiler.empty())) continue;
    const Result<std::vector<std::string>> words =
        split_command(trim(std::string_view(report).substr(at + kReplay.size())));
    if (words && words->size() > 1) reported = from_words(std::span(*words).subspan(1)).value_or(Subject());
  }
  if (reported && (!mode || mode == reported->mode || takes_bytes(reported->mode))) return reported;
  return mode.transform([](Mode own) { return Subject{own}; });
}

}  // namespace

Result<std::optional<Subject>> read_subject(const std::string& directory) {
  const std::string path = cat(directory, kFile);
  if (!exists(directory + "/campaign")) return std::nullopt;
  if (!exists(path)) return infer(directory);
  const Result<std::string> text = read_text_file(path);
  if (!text) return std::unexpected(text.error());
  const size_t end = std::min(text->find('\n'), text->size());
  if (trim(std::string_view(*text).substr(0, end)) != kFormat)
    return fail(cat(path, ": this Lockstep reads only '", kFormat, "'"));
  const Result<Subject> subject = split_command(trim(std::string_view(*text).substr(end))).and_then(from_words);
  if (!subject) return fail(cat(path, ": ", subject.error().message));
  return *subject;
}

Result<> adopt_subject(const Settings& settings) {
  const std::string& directory = settings.directory;
  const Result<std::optional<Subject>> old = read_subject(directory);
  if (!old) return std::unexpected(old.error());
  const bool differs = *old && (!are_alike((*old)->mode, settings.mode) ||
                                (!(*old)->compiler.empty() && (*old)->compiler != settings.compiler) ||
                                !std::ranges::all_of((*old)->flags, [&](const std::string& flag) {
                                  return std::ranges::contains(settings.flags, flag);
                                }));
  if (const size_t waiting = list_directory(cat(directory, kInbox)).size(); differs && waiting != 0) {
    return fail(
        cat(directory, ": ", waiting,
            " failures of what it tested before await triage; first resume it with --out and no other subject"));
  }
  const bool is_old = !exists(cat(directory, kFile));
  for (const std::string& name : is_old ? list_directory(cat(directory, kUnconfirmed)) : std::vector<std::string>()) {
    const std::string path = cat(directory, kUnconfirmed, name);
    if (belongs_to(settings.mode, read_file(path).value_or("")))
      std::rename(path.c_str(), cat(directory, kInbox, name).c_str());
  }
  std::string text = cat(kFormat, "\n--mode ", to_string(settings.mode), '\n');
  for (const passes::Pass* pass : settings.passes) {
    if (settings.passes.size() < passes::all_passes().size()) append(text, "--pass ", pass->name, '\n');
  }
  if (!settings.compiler.empty()) append(text, "--compiler ", quote_word(settings.compiler), '\n');
  if (is_outside(settings.mode)) append(text, "--compiler-timeout ", settings.compiler_seconds, '\n');
  for (const std::string& flag : settings.flags) append(text, "--flag ", quote_word(flag), '\n');
  return write_file_atomically(cat(directory, kFile), text);
}

bool belongs_to(Mode mode, std::string_view input) {
  const Result<Case> parsed = parse_case(input);
  if (!parsed) return takes_bytes(mode);
  return are_alike(parsed->mode.value_or(mode), mode) &&
         (parsed->passes.empty() || passes::parse_steps(parsed->passes));
}

}  // namespace lockstep::fuzz
