// One verdict for each of many shaders, as `audit` and `check DIR DIR` give: the options, the run, the summary, the
// reports and the exit code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/audit/auditor.h"
#include "app/audit/pool.h"
#include "app/audit/summary.h"
#include "app/cli/command.h"
#include "app/cli/report_files.h"
#include "support/clock.h"

namespace lockstep::cli {

class AuditRun {
 public:
  // --match, --known, --strict, --jobs, --shard, --cache and --no-cache.
  void declare(Options& options);

  Result<> choose_shaders(const std::vector<std::string>& paths);
  Result<> choose_pairs(const std::string& before, const std::string& after);
  // "-" is the standard input.
  void choose_log(std::string path);
  std::string log_name() const { return log_ == "-" ? "<stdin>" : log_; }
  void warn(std::string warning) { summary_.warnings.push_back(std::move(warning)); }

  // `title` heads the reports, and `subject` says what was audited.
  Result<int> run(Command& command, const std::string& title, std::string subject);

  audit::Settings settings;
  ReportFiles reports;

 private:
  Result<> parse_shard(const std::string& text);
  void take_shard(const std::vector<audit::ShaderFile>& files);
  Result<> audit_all(const audit::Auditor& auditor);
  Result<> audit_log(const audit::Auditor& auditor);
  void show_progress(const audit::Record& record);
  Result<> write_reports(const audit::Auditor& auditor, const std::string& title) const;
  Result<> require_all_assumed() const;
  int exit_code() const;

  std::string log_;
  std::vector<std::string> patterns_;
  int jobs_ = audit::available_cores();
  uint64_t shard_ = 0;
  uint64_t shards_ = 1;
  std::string cache_;
  bool no_cache_ = false;
  bool strict_ = false;
  bool wants_json_ = false;

  audit::Summary summary_;
  std::vector<size_t> waiting_;  // The shaders that need a process.
  std::map<std::string, nir::Step> refuted_steps_;
  size_t done_ = 0;
  size_t findings_ = 0;
  double shown_at_ = monotonic_seconds();
};

}  // namespace lockstep::cli
