// Audits one shader: compiles it or takes its partner, checks the result, and for a finding looks for what is to blame.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "app/audit/cache.h"
#include "app/audit/record.h"
#include "app/audit/shaders.h"
#include "app/report/report.h"
#include "fuzz/compiler/compiler.h"
#include "ir/io/io.h"
#include "ir/nir/log.h"
#include "smt/check.h"

namespace lockstep::audit {

struct Settings {
  // With neither of these, what is audited is Lockstep's default pipeline.
  std::optional<Compiler> compiler;
  bool round_trip = false;  // Lockstep's own export and import.

  smt::CheckOptions check;
  LoadOptions loading;
  std::string cache_directory;  // Empty: no cache.
  std::string keep_directory;   // If given, each finding leaves the two sides of its guilty step in a folder there.
};

// The verdict of a record that ends the audit: the compiler cannot be started.
inline constexpr std::string_view kCannotRun = "cannot run";

class Auditor {
 public:
  using Report = std::function<void(const Record&)>;

  explicit Auditor(Settings settings);

  // Reports once, or a finding twice: first without its culprit, so that it is not lost if the search for that dies.
  // A check that runs far past its time limit ends the process, so this belongs in a process of its own.
  void audit(const ShaderFile& file, const Report& report) const;
  // Works a refutation out again, to give `entry` the two shaders and the counterexample.
  void illustrate(const ShaderFile& file, report::Case& entry) const;

  // The same for a step of the log with that name.
  void audit(const nir::Step& step, const std::string& log, const Report& report) const;
  void illustrate(const nir::Step& step, const std::string& log, report::Case& entry) const;

 private:
  // For a file that has a partner.
  void compare(const ShaderFile& file, const Report& report, report::Case* illustration) const;

  Settings settings_;
  Cache cache_;
};

}  // namespace lockstep::audit
