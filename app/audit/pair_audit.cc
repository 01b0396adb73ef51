// The Auditor's work on a file and its partner in another directory.

#include "app/audit/auditor.h"
#include "app/audit/findings.h"
#include "app/audit/pair.h"
#include "app/prove/limits.h"
#include "ir/assumptions.h"
#include "ir/io/forms.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// How to read each entry point of BEFORE.
std::vector<LoadOptions> entries_of(const std::string& path, const LoadOptions& loading) {
  const bool is_module = form_of(path) == Form::kBinary || form_of(path) == Form::kAssembly;
  const Result<spirv::Words> words = is_module ? load_spirv(path, loading) : fail("");
  if (!words || !spirv::validate_module(*words, path)) return {loading};
  const std::vector<spirv::ImportOptions> entries = spirv::each_entry(*words, {path, loading.entry, loading.stage});
  std::vector<LoadOptions> all(entries.size(), loading);
  for (size_t i = 0; entries.size() > 1 && i < entries.size(); ++i) {
    all[i].entry = entries[i].entry;
    all[i].stage = entries[i].stage;
  }
  return all;
}

Record judge(const Pair& pair, const smt::CheckOptions& options, report::Case* illustration) {
  const Shader& before = *pair.before();
  if (const Result<> fit = check_assumptions(before, options.assumptions); !fit)
    return not_checked(fit.error(), "error");
  const Result<smt::CheckResult> result = pair.check(options);
  // If it cannot be checked even against itself, the fault is not AFTER's.
  if (!result) return not_checked(result.error(), smt::check(before, before, options) ? "invalid" : "unreadable");
  if (result->counterexample && illustration != nullptr && !illustration->counterexample) {
    illustration->counterexample = result->counterexample;
    report::attach_shaders(*illustration, before, *pair.after());
  }
  return to_record(*result, pair.sources());
}

}  // namespace

void Auditor::compare(const ShaderFile& file, const Report& report, report::Case* illustration) const {
  const double start = monotonic_seconds();
  const std::vector<LoadOptions> entries = entries_of(file.path, settings_.loading);
  std::optional<Record> worst;
  std::string assumed;
  for (const LoadOptions& loading : entries) {
    std::optional<prove::HardLimits> limits;
    if (illustration == nullptr) {
      limits.emplace(settings_.check, [&](const std::string& reason) {
        report(worst && worst->is_finding()
                   ? *worst
                   : Record{.verdict = "unknown", .reason = reason, .changed = true, .assumed = assumed});
        return 0;
      });
    }
    smt::CheckOptions options = settings_.check;
    if (!options.dump_directory.empty()) options.dump_directory += '/' + folder_for(file.path);
    const Pair pair(file.path, file.partner, loading, options.assumptions.pins);
    if (pair.before()) {
      options.assumptions = assumptions_for(*pair.before(), options.assumptions);
      assumed += names_of(options.assumptions);
    }
    Record record;
    if (const Result<> readable = pair.readable(); !readable) {
      record =
          not_checked(readable.error(), pair.before() || pair.before().error().unsupported ? "invalid" : "unreadable");
    } else {
      const std::array contents = {pair.content(false), pair.content(true)};
      const std::string key =
          cache_.key({file.path, file.partner, contents[0], contents[1], cat(&loading - entries.data())});
      const std::optional<Record> known = illustration == nullptr ? cache_.find(key) : std::nullopt;
      record = known ? *known : judge(pair, limits ? limits->left(options) : options, illustration);
      record.changed = read_file(file.path).value_or("") != read_file(file.partner).value_or("") ||
                       print_shader(*pair.before()) != print_shader(*pair.after());
      if (!known && record.verdict != "unreadable" && record.verdict != "error") cache_.keep(key, record);
    }
    if (entries.size() > 1 && !record.is_proved()) record.reason += cat(" (entry point ", loading.entry, ')');
    limits.reset();
    if (!worst || severity(record) > severity(*worst)) worst = std::move(record);
  }
  worst->assumed = std::move(assumed);
  worst->check_seconds = monotonic_seconds() - start;
  report(*worst);
}

}  // namespace lockstep::audit
