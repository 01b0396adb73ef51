#include "app/audit/auditor.h"

#include <algorithm>

#include "app/audit/findings.h"
#include "app/prove/limits.h"
#include "app/prove/verifier.h"
#include "app/report/verdict.h"
#include "ir/assumptions.h"
#include "ir/semantics/specialise.h"
#include "ir/spirv/export.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "support/clock.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// All that a verdict depends on besides the shaders.
std::string fingerprint(const Settings& settings) {
  const smt::CheckOptions& check = settings.check;
  std::string text =
      cat(settings.compiler ? quote_command(settings.compiler->arguments()) : "", '\n', int{settings.round_trip}, ' ',
          check.contract.name(), ' ', to_string(check.target), ' ', check.subgroup_size, ' ', check.timeout_seconds,
          ' ', check.memory_megabytes, ' ', int{check.assumptions.robust_buffers}, ' ', int{check.require_defined}, ' ',
          int{check.assumptions.finite_inputs}, ' ', int{check.assumptions.ignores_zero_sign});
  for (const auto& range : check.assumptions.ranges) text += cat('\n', range.path, ' ', to_string(range));
  for (const auto& pin : check.assumptions.pins) text += cat('\n', pin.constant, ' ', to_string(pin));
  return cat(text, '\n', settings.loading.entry, '\n',
             settings.loading.stage ? static_cast<int>(*settings.loading.stage) : -1);
}

// One shader on its way to a verdict.
class Examination {
 public:
  // With `illustration`, that gets what a report shows of a refutation.
  Examination(const Settings& settings, const Cache& cache, const ShaderFile& file, report::Case* illustration)
      : settings_(settings), cache_(cache), path_(file.path), illustration_(illustration) {
    if (settings.compiler) compiler_ = settings.compiler->for_shader(file.name);
  }

  void run(const Auditor::Report& report) {
    report_ = [&](const Record& record) {
      last_report_ = record;
      report(record);
    };
    const bool needs_module = settings_.compiler || (!path_.ends_with(".ssa") && !path_.ends_with(".nir"));
    const Result<> loaded =
        within_limits(settings_.check, [&](const auto&) { return needs_module ? load_module() : load_text(); });
    if (!loaded) return report(not_checked(loaded.error(), "unreadable"));
    settings_.compiler ? run_compiler(report_) : run_own(report_);
  }

 private:
  // Gives `work` what is left of the limits. Past them the process ends, and what it has reported stands.
  template <typename Work>
  std::invoke_result_t<Work, smt::CheckOptions> within_limits(const smt::CheckOptions& options,
                                                              const Work& work) const {
    if (illustration_ != nullptr) return work(options);
    const prove::HardLimits limits(options, [this](const std::string& reason) {
      if (!last_report_) report_({.verdict = "unknown", .reason = reason, .changed = true});
      return 0;
    });
    return work(limits.left(options));
  }

  Result<Shader> import(const spirv::Words& words, const spirv::ImportOptions& options) {
    const double start = monotonic_seconds();
    Result<Shader> shader =
        within_limits(settings_.check, [&](const auto&) { return spirv::import_module(words, options); });
    import_seconds_ += monotonic_seconds() - start;
    return shader;
  }

  // One entry point of the input.
  struct Entry {
    spirv::ImportOptions options;
    Result<Shader> shader;
  };

  Result<> load_module() {
    Result<spirv::Words> words = load_spirv(path_, settings_.loading);
    if (!words) return std::unexpected(words.error());
    input_ = std::move(*words);
    content_ = spirv::to_bytes(input_);
    return spirv::validate_module(input_, path_);
  }

  Result<> load_text() {
    Result<Shader> shader = load_shader(path_);
    if (!shader) return std::unexpected(shader.error());
    content_ = print_shader(*shader, {.locations = true});
    entries_.push_back({{}, std::move(shader)});
    return {};
  }

  template <typename Judge>
  Record worst_entry(const Judge& judge) {
    const double start = monotonic_seconds();
    if (entries_.empty()) {
      for (auto& options : spirv::each_entry(input_, {path_, settings_.loading.entry, settings_.loading.stage})) {
        options.is_for_export = settings_.round_trip;
        Result<Shader> shader = import(input_, options);
        if (shader) options.specialisation = specialise(*shader, pins_);
        if (!options.specialisation.empty()) shader = import(input_, options);
        entries_.push_back({options, std::move(shader)});
      }
    }
    std::optional<Record> worst;
    bool changed = false;
    std::string assumed;
    for (const Entry& entry : entries_) {
      const Assumptions own = entry.shader ? options_for(*entry.shader).assumptions : Assumptions{};
      assumed += names_of(own);
      const Result<> fit = entry.shader ? check_assumptions(*entry.shader, own) : std::unexpected(entry.shader.error());
      Record record = fit ? judge(entry) : not_checked(fit.error(), entry.shader ? "error" : "unreadable");
      changed |= record.changed;
      if (entries_.size() > 1 && !record.is_proved()) record.reason += cat(" (entry point ", entry.options.entry, ')');
      if (!worst || severity(record) > severity(*worst)) worst = std::move(record);
    }
    worst->changed = changed;
    worst->assumed = std::move(assumed);
    worst->check_seconds = monotonic_seconds() - start;
    return *worst;
  }

  // Assumptions are given for a whole directory, and each shader takes those that name something of its own.
  smt::CheckOptions options_for(const Shader& shader) const {
    smt::CheckOptions options = settings_.check;
    options.assumptions.pins = pins_;
    options.assumptions = assumptions_for(shader, options.assumptions);
    if (!options.dump_directory.empty()) options.dump_directory += '/' + folder_for(path_);
    return options;
  }

  Record to_record(const smt::CheckResult& result, const Shader& before, const Shader& after) const {
    if (result.counterexample && illustration_ != nullptr && !illustration_->counterexample) {
      illustration_->counterexample = result.counterexample;
      report::attach_shaders(*illustration_, before, after);
    }
    return audit::to_record(
        result, {before.source_name, after.source_name, {path_, path_}, settings_.loading.source.include_directories});
  }

  Record check(const Shader& before, const Shader& after, smt::CheckOptions options) {
    options.seconds_spent = std::exchange(import_seconds_, 0);
    const Result<smt::CheckResult> result =
        within_limits(options, [&](const auto& left) { return smt::check(before, after, left); });
    if (result) return to_record(*result, before, after);
    // If it cannot be checked even against itself, the fault is not the output's.
    return not_checked(result.error(), smt::check(before, before, options) ? "invalid" : "unreadable");
  }

  Record judge(const Compilation& compilation) {
    if (compilation.outcome != Compilation::Outcome::kCompiled)
      return {std::string(to_string(compilation.outcome)), compilation.detail, "", compilation.last_lines};
    return worst_entry([&](const Entry& entry) {
      spirv::ImportOptions alike = entry.options;
      alike.name = "its output";
      alike.is_validated = false;
      const Result<Shader> after = import(compilation.output, alike);
      smt::CheckOptions options = options_for(*entry.shader);
      options.read_again = [&](const Specialisation& values) {
        for (const auto& [id, value] : values) alike.specialisation[id] = value;
        return spirv::import_module(input_, alike).and_then([&](Shader old) {
          return spirv::import_module(compilation.output, alike).transform([&](Shader now) {
            return std::pair(std::move(old), std::move(now));
          });
        });
      };
      return after ? check(*entry.shader, *after, options) : not_checked(after.error(), "invalid");
    });
  }

  // Refinement is transitive, so if each of a compiler's steps is proved, the whole is. Otherwise `whole` stands.
  Record prove_step_by_step(Record whole, const spirv::Words& output) {
    std::vector<Compiler::Step> steps = compiler_->steps(input_);
    if (steps.size() < 2 || steps.back().after != output) return whole;
    const double start = monotonic_seconds();
    const Record chain = worst_entry([&](const Entry& entry) {
      spirv::ImportOptions alike = entry.options;
      alike.is_validated = false;
      Record proof;
      Shader before = entry.shader->clone();
      for (const Compiler::Step& step : steps) {
        Result<Shader> after = import(step.after, alike);
        smt::CheckOptions options = options_for(before);
        options.require_defined &= &step == &steps.back();
        Record link = after ? check(before, *after, options) : not_checked(after.error(), "invalid");
        if (!link.is_proved())
          return Record{whole.verdict, "", "", cat("step by step, it is proved up to ", step.flag, '\n')};
        if (!proof.vacuous) proof = std::move(link);
        before = std::move(*after);
      }
      proof.reason += cat(", in ", steps.size(), " steps");
      return proof;
    });
    const double seconds = whole.check_seconds + monotonic_seconds() - start;
    whole.details += chain.details;
    if (chain.is_proved()) whole = chain;
    whole.check_seconds = seconds;
    return whole;
  }

  // The same content may come under another name, which such a message would get wrong.
  void keep(const std::string& key, Record record) const {
    record.kept.clear();
    if (record.verdict != "unreadable" && record.verdict != "error") cache_.keep(key, record);
  }

  // The cache has no modules, so a finding that is to be kept is worked out again.
  std::optional<Record> recall(const std::string& key) const {
    std::optional<Record> known = cache_.find(key);
    return known && known->is_finding() && !settings_.keep_directory.empty() ? std::nullopt : known;
  }

  void leave_step(Record& record, std::string_view extension, std::string_view before, std::string_view after) const {
    if (settings_.keep_directory.empty() || illustration_ != nullptr) return;
    leave_finding(record, cat(settings_.keep_directory, '/', folder_for(path_)), path_, extension, before, after);
  }

  // The compiler always runs: only its output can tell whether it is still the same compiler.
  void run_compiler(const Auditor::Report& report) {
    const Result<Compilation> compilation = compiler_->compile(input_);
    if (!compilation) return report({std::string(kCannotRun), compilation.error().message});
    const std::string key =
        cache_.key({content_, spirv::to_bytes(compilation->output), compilation->detail, compilation->last_lines});
    Record record = recall(key).or_else([&] { return std::optional(judge(*compilation)); }).value();
    const auto report_with_compilation = [&] {
      record.compiler_seconds = compilation->seconds;
      record.changed = compilation->output != input_;
      report(record);
    };
    report_with_compilation();
    if (record.cached || illustration_ != nullptr) return;
    if (record.verdict == "unknown" || record.verdict == "bounded") {
      record = prove_step_by_step(std::move(record), compilation->output);
      report_with_compilation();
    }
    if (record.is_finding()) {
      const auto is_wrong = [&](const Compilation& partial) { return judge(partial).verdict == record.verdict; };
      const Compiler::Step step =
          compiler_->find_guilty_step(input_, is_wrong).value_or(Compiler::Step{"", input_, compilation->output});
      record.culprit = step.flag;
      leave_step(record, ".spv", spirv::to_bytes(step.before), spirv::to_bytes(step.after));
      report(record);
    }
    keep(key, record);
  }

  Record verify_pipeline(const Shader& original) const {
    const smt::CheckOptions options = options_for(original);
    prove::Verifier verifier(options, false);
    Shader shader = original.clone();
    std::optional<Record> finding;
    const bool changed = run_pipeline(shader, passes::default_pipeline(), options.target, [&](const auto& step) {
      const Result<> valid = step.changed ? validate(step.after) : Result<>();
      const Result<bool> goes_on =
          valid.and_then([&] { return within_limits(options, [&](const auto&) { return verifier.verify(step); }); });
      if (goes_on.value_or(false)) return true;
      finding = goes_on ? to_record(verifier.steps().back().result, step.before, step.after)
                        : not_checked(goes_on.error(), "invalid");
      finding->culprit = step.step.pass->name;
      leave_step(*finding, ".ssa", print_shader(step.before), print_shader(step.after));
      return false;
    });
    if (!finding) {
      const Result<smt::CheckResult> whole =
          within_limits(options, [&](const auto&) { return verifier.conclude(original, shader); });
      finding = whole ? to_record(*whole, original, shader) : not_checked(whole.error(), "unreadable");
    }
    finding->changed = changed;
    return *finding;
  }

  // Each of the two must refine the other.
  Record verify_round_trip(const Shader& original) {
    const Result<spirv::Words> words = spirv::export_module(original);
    if (!words) return not_checked(words.error(), "failed");
    if (spirv::validate_module(input_, "", spirv::Rules::kVulkan)) {
      const Result<> valid = spirv::validate_module(*words, "its export", spirv::Rules::kVulkan);
      if (!valid) return not_checked(valid.error(), "invalid");
    }
    const Result<Shader> again = import(*words, {"its export"});
    if (!again) return not_checked(again.error(), "invalid");
    const smt::CheckOptions options = options_for(original);
    Record forward = check(original, *again, options);
    if (!forward.is_proved()) return forward;
    Record back = check(*again, spirv::as_exported(original), options);
    back.changed = *words != input_;
    return back;
  }

  void run_own(const Auditor::Report& report) {
    const std::string key = cache_.key({content_});
    if (const std::optional<Record> known = recall(key)) return report(*known);
    const Record record = worst_entry([&](const Entry& entry) {
      if (!settings_.round_trip) return verify_pipeline(*entry.shader);
      Record trip = verify_round_trip(*entry.shader);
      if (trip.is_finding())
        leave_step(trip, ".spv", spirv::to_bytes(input_),
                   spirv::to_bytes(spirv::export_module(*entry.shader).value_or(spirv::Words())));
      return trip;
    });
    report(record);
    keep(key, record);
  }

  const Settings& settings_;
  const Cache& cache_;
  const std::string& path_;
  report::Case* illustration_;
  std::optional<Compiler> compiler_;
  Auditor::Report report_;
  std::optional<Record> last_report_;
  double import_seconds_ = 0;  // Since the last check.
  spirv::Words input_;
  std::string content_;
  std::vector<Entry> entries_;
  std::vector<Assumptions::Pin> pins_ = settings_.check.assumptions.pins;
};

}  // namespace

Auditor::Auditor(Settings settings) : settings_(std::move(settings)) {
  // These load their libraries here, and not once in each worker.
  sha256(spirv::tools_version());
  // A cached verdict would leave no queries to dump.
  if (!settings_.cache_directory.empty() && settings_.check.dump_directory.empty()) {
    cache_ = Cache(settings_.cache_directory, fingerprint(settings_));
  }
}

void Auditor::audit(const ShaderFile& file, const Report& report) const {
  if (!file.partner.empty()) return compare(file, report, nullptr);
  Examination(settings_, cache_, file, nullptr).run(report);
}

void Auditor::illustrate(const ShaderFile& file, report::Case& entry) const {
  if (!file.partner.empty()) return compare(file, [](const Record&) {}, &entry);
  Examination(settings_, Cache(), file, &entry).run([](const Record&) {});
}

}  // namespace lockstep::audit
