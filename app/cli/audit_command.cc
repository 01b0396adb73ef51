// `lockstep audit`: runs a compiler on every shader of a directory, and checks each result.

#include <algorithm>

#include "app/cli/audit_run.h"
#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

class AuditCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("DIR", paths_, "Directories to search for shaders, or shaders").required = false;
    options.text("--nir-log", "FILE", log_,
                 "Audit each step in what Mesa prints under NIR_DEBUG=print; - is the standard input");
    options.custom(
        "--compiler", "CMD",
        [this](const std::string& text) -> Result<> {
          command_ = text;
          return {};
        },
        "Its command, with {in}, {out} and perhaps {name}; no shell runs it (default: Lockstep's own passes)");
    declare_compiler_timeout(options, compiler_timeout_);
    options.flag("--round-trip", settings_.round_trip, "Audit Lockstep's own SPIR-V export instead");
    options.text("--keep", "DIR", settings_.keep_directory,
                 "Leave here, for each finding, the module before and after the guilty step");
    run_.declare(options);
    declare_check(options, settings_.check);
    declare_require_defined(options, settings_.check);
    declare_loading(options, settings_.loading);
    run_.reports.declare(options);
  }

  Result<int> run() override {
    if (Result<> ready = choose_compiler().and_then([&] { return choose_shaders(); }); !ready)
      return std::unexpected(ready.error());
    if (!log_.empty()) return run_.run(*this, "lockstep audit --nir-log " + log_, "each step in " + run_.log_name());
    warn_of_pairs();
    return run_.run(*this, cat("lockstep audit ", join(paths_, " "), command_ ? cat(": ", *command_) : ""),
                    command_.value_or(settings_.round_trip ? "Lockstep's own SPIR-V export"
                                                           : "Lockstep's own passes, since no --compiler was given"));
  }

 private:
  Result<> choose_compiler() {
    if (!command_) return {};
    if (settings_.round_trip) return fail("--round-trip and --compiler exclude each other");
    Result<Compiler> compiler = Compiler::parse(*command_, Compiler::Syntax::kWords, compiler_timeout_);
    if (!compiler) return fail(cat("--compiler: ", compiler.error().message));
    settings_.compiler = std::move(*compiler);
    return {};
  }

  Result<> choose_shaders() {
    if (paths_.empty() == log_.empty()) return fail("give either DIR or --nir-log FILE");
    if (log_.empty()) return run_.choose_shaders(paths_);
    run_.choose_log(log_);
    return command_ || settings_.round_trip ? fail("--nir-log excludes --compiler and --round-trip") : Result<>();
  }

  // Whoever names two directories with the same shaders, or just two shaders, may well mean to compare them.
  void warn_of_pairs() {
    if (command_ || settings_.round_trip || paths_.size() != 2) return;
    if (is_directory(paths_[0]) != is_directory(paths_[1])) return;
    if (is_directory(paths_[0]) && !audit::find_pairs(paths_[0], paths_[1], {})) return;
    run_.warn(cat("the two were NOT compared with each other. For that: lockstep check ", quote_to_show(paths_[0]), ' ',
                  quote_to_show(paths_[1])));
  }

  std::vector<std::string> paths_;
  std::string log_;
  std::optional<std::string> command_;
  double compiler_timeout_ = Compiler::kDefaultSeconds;
  AuditRun run_;
  audit::Settings& settings_ = run_.settings;
};

}  // namespace

std::unique_ptr<Command> make_audit_command() { return std::make_unique<AuditCommand>(); }

}  // namespace lockstep::cli
