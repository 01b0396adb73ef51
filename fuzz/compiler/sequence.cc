#include "fuzz/compiler/sequence.h"

#include <array>

#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr double kAskSeconds = 5;

// In an order in which each leaves work for the next. Those that most others wait for stand there more than once.
constexpr std::string_view kSpirvOptFlags =
    "--wrap-opkill --eliminate-dead-branches --merge-return --merge-return --fix-func-call-param "
    "--inline-entry-points-exhaustive --inline-entry-points-exhaustive --eliminate-dead-functions --private-to-local "
    "--private-to-local --combine-access-chains --scalar-replacement --scalar-replacement=4 "
    "--convert-local-access-chains --eliminate-local-single-block --eliminate-local-single-store --ssa-rewrite "
    "--ssa-rewrite --ssa-rewrite --ssa-rewrite --ssa-rewrite --ssa-rewrite --eliminate-local-multi-store "
    "--eliminate-dead-code-aggressive --eliminate-dead-code-aggressive --eliminate-dead-code-aggressive "
    "--copy-propagate-arrays --reduce-load-size --fold-spec-const-op-composite --ccp --simplify-instructions "
    "--loop-invariant-code-motion --loop-unswitch --loop-peeling --loop-fusion=20 --loop-fission=2 --loop-unroll "
    "--loop-unroll-partial=2 --loop-unroll-partial=3 --merge-blocks --if-conversion --simplify-instructions "
    "--strength-reduction --eliminate-insert-extract --eliminate-dead-inserts --vector-dce "
    "--local-redundancy-elimination --redundancy-elimination --code-sink --replace-desc-array-access-using-var-index "
    "--convert-relaxed-to-half --graphics-robust-access --upgrade-memory-model --spread-volatile-semantics "
    "--workaround-1209 --cfg-cleanup --eliminate-dead-const --eliminate-dead-variables --unify-const "
    "--flatten-decorations --remove-duplicates --trim-capabilities --strip-debug --canonicalize-ids --compact-ids";

// A placeholder stays bare, since in_shell() quotes it to suit its place.
std::string shell_word(const std::string& word) {
  return word == "{in}" || word == "{out}" || word == "{name}" ? word : quote_word(word);
}

}  // namespace

Sequence::Sequence(std::string_view command, double timeout_seconds)
    : pattern_(command), is_varied_(command.contains(kFlagsPlaceholder)) {
  if (const std::vector<std::string> programs = programs_of_pipeline(command); !programs.empty())
    program_ = programs[0];
  const std::optional<Compiler> plain = Compiler::in_shell(command, timeout_seconds).without_shell();
  if (is_varied_ || !plain) return;
  pattern_ = quote_word(split_command(command)->front());
  const std::vector<Compiler::Word> words = plain->numbered_words();
  for (const auto& [word, step] : std::span(words).subspan(1)) {
    if (step == 0) {
      append(pattern_, ' ', shell_word(word));
    } else if (step <= own_flags_.size()) {
      append(own_flags_.back(), ' ', quote_word(word));
    } else {
      if (own_flags_.empty()) append(pattern_, ' ', kFlagsPlaceholder);
      own_flags_.push_back(quote_word(word));
    }
  }
}

std::string Sequence::command(std::span<const std::string> flags) const {
  std::vector<std::string> words;
  for (const std::string& flag : flags) words.append_range(split_command(flag).value_or({flag}));
  return replace_all(pattern_,
                     cat(words.empty() && pattern_.contains(cat(' ', kFlagsPlaceholder)) ? " " : "", kFlagsPlaceholder),
                     quote_command(words));
}

Compiler Sequence::compiler(std::span<const std::string> flags, double timeout_seconds) const {
  const Compiler in_shell = Compiler::in_shell(command(flags), timeout_seconds);
  return in_shell.without_shell().value_or(in_shell);
}

std::string Sequence::ask(const std::string& option) const {
  const Result<Exit> exit = run_program(std::array{program_, option}, kAskSeconds);
  return exit && exit->succeeded() ? exit->output : "";
}

std::vector<std::string> Sequence::usual_flags() const {
  if (!Compiler::is_spirv_opt(program_)) return {};
  const std::string help = ask("--help");
  std::vector<std::string> flags;
  for (const std::string_view flag : split(kSpirvOptFlags, ' ')) {
    // Its help has never listed code sinking.
    if (help.contains(flag.substr(0, flag.find('='))) || flag == "--code-sink") flags.emplace_back(flag);
  }
  return flags;
}

}  // namespace lockstep
