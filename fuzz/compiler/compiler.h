// Someone else's SPIR-V compiler, run as a command. Audits, campaigns and the reducer all go through this.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep {

class ProgramRunner;

struct Compilation {
  enum class Outcome : uint8_t {
    kCompiled,
    kCrash,    // It died of a signal.
    kHang,     // It ran past the time limit.
    kFailed,   // It exited with an error.
    kInvalid,  // It wrote no module, or one that breaks rules which its input kept.
  };

  Outcome outcome = Outcome::kCompiled;
  std::string detail;      // One line, unless it compiled.
  std::string last_lines;  // Of what it printed, if it crashed, hung or failed.
  spirv::Words output;     // Also an invalid one.
  double seconds = 0;
};

// "compiled", "crash", "hang", "failed", "invalid".
std::string_view to_string(Compilation::Outcome outcome);

class Compiler {
 public:
  static constexpr double kDefaultSeconds = 60;

  // `audit` splits its command into words, which no shell sees. `fuzz` and `reduce` give theirs to /bin/sh.
  enum class Syntax : uint8_t { kWords, kShell };

  // {in} and {out} stand for the two modules' files. Fails if either is missing, or there is no such program.
  static Result<Compiler> parse(std::string_view command, Syntax syntax, double timeout_seconds);
  // A shell command that parse() has accepted, as in a worker of a campaign.
  static Compiler in_shell(std::string_view command, double timeout_seconds);

  // The same command for the shader with that name, which {name} stands for. Until then it is "shader.spv".
  Compiler for_shader(std::string_view name) const;

  // The same, run by `runner` if that is not null, and with more in its environment. Past that much memory it is
  // stopped, and counts as hanging.
  Compiler confined(ProgramRunner* runner, int megabytes, std::vector<std::string> environment) const;
  // A shell command as words, if it has nothing that needs the shell.
  std::optional<Compiler> without_shell() const;

  // `input` must be valid. Fails only if the command cannot be started at all, or we are interrupted.
  Result<Compilation> compile(std::span<const uint32_t> input) const;

  struct Step {
    std::string flag;
    spirv::Words before;
    spirv::Words after;  // Empty if it wrote none.
  };
  // Gives the command its flags one more at a time, and finds the first after which the result is wrong. spirv-opt's -O
  // and -Os count as the passes that they stand for. Nothing if no flag is to blame.
  std::optional<Step> find_guilty_step(std::span<const uint32_t> input,
                                       const std::function<bool(const Compilation&)>& is_wrong) const;
  // All that change the module, up to the first that fails.
  std::vector<Step> steps(std::span<const uint32_t> input) const;

  // The program, as a path, and its arguments.
  const std::vector<std::string>& arguments() const { return arguments_; }
  // The same with -O and -Os spelt out, each with the number of its step, or 0 if it is always given.
  using Word = std::pair<std::string, size_t>;
  std::vector<Word> numbered_words() const;
  static bool is_spirv_opt(std::string_view program);

 private:
  void walk_steps(std::span<const uint32_t> input, const std::function<bool(Step, const Compilation&)>& visit) const;
  std::vector<std::string> passes_of(const std::string& flag) const;

  std::vector<std::string> arguments_;
  std::string shell_command_;  // As it was given, if a shell runs it.
  std::string shader_name_ = "shader.spv";
  double timeout_seconds_ = 0;
  ProgramRunner* runner_ = nullptr;
  int megabytes_ = 0;
  std::vector<std::string> environment_;
};

}  // namespace lockstep
