// `lockstep reduce`: shrinks a shader that fails an oracle, or that the user's own command finds interesting;
// or a pair that the checker does not prove.

#include "app/cli/check_flags.h"
#include "app/cli/fuzz_flags.h"
#include "app/report/verdict.h"
#include "fuzz/campaign/engine.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/reduce_pair.h"
#include "ir/io/io.h"
#include "ir/io/loose_uniforms.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

class ReduceCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positional("IN", input_, "A finding, a case, or a shader in any form");
    options.positional("AFTER", after_, "With IN as BEFORE: shrink the two while `check` says the same of them")
        .required = false;
    options.text("--output-after", "OUT", after_output_, "Of a pair, where AFTER goes; -o is for BEFORE");
    declare_contract(options, check_.contract);
    declare_limits(options, check_);
    declare_assumptions(options, check_.assumptions);
    declare_loading(options, loading_);
    flags_.declare(options);
    options.text("--target", "T", target_, "The target that the passes run for");
    options.text("--test", "CMD", test_,
                 "Your own test: a shell command on {in} that exits 0 while the failure is there");
    options.duration("--test-timeout", test_seconds_, "A test that runs longer counts as not failing");
    options.duration("--time", seconds_, "Stop after this long, with the smallest so far");
    options.text("-o,--output", "OUT", output_, "Write .ssa, .spv or .spvasm here instead of to stdout");
  }

  Result<int> run() override {
    if (!after_.empty()) return run_on_pair();
    if (!after_output_.empty()) return fail("--output-after needs a pair of shaders");
    if (!test_.empty() && (!flags_.mode.empty() || !flags_.passes.empty() || flags_.is_outside())) {
      return fail("--test does not go with --mode, --pass or --compiler");
    }
    // Import and export change a module, so it stays as it is if a module is asked for, or if only that fails.
    const std::vector<std::string> programs =
        flags_.read_programs(input_, loading_).value_or(std::vector<std::string>());
    Result<std::string> text =
        !programs.empty() && is_module(output_) ? programs[0] : flags_.read_input(input_, loading_);
    catch_interrupts();
    Result<std::string> reduced =
        text.and_then([&](const std::string& input) { return test_.empty() ? by_oracles(input) : by_command(input); });
    if (!reduced && !programs.empty() && output_.empty() && !was_interrupted())
      reduced = by_oracles(*(text = programs[0]));
    if (!reduced) return std::unexpected(reduced.error());
    const Result<fuzz::Case> result = fuzz::parse_case(*reduced);
    if (const Result<fuzz::Case> original = fuzz::parse_case(*text); original && result) {
      const size_t before = fuzz::written_instructions(*original);
      const size_t after = fuzz::written_instructions(*result);
      note(cat("reduced from ", before, " to ", after, " instructions\n"));
      json.set("instructions_before", before).set("instructions", after);
    }
    json.set("reduced", *reduced);
    if (output_.empty()) print(*reduced);
    const Result<> saved = output_.empty()                ? Result<>()
                           : result && is_module(output_) ? save_module(*result, output_)
                                                          : write_file_atomically(output_, *reduced);
    return saved.transform([] { return kExitOk; });
  }

 private:
  static bool is_module(std::string_view path) { return path.ends_with(".spv") || path.ends_with(".spvasm"); }

  static Result<> save_module(const fuzz::Case& input, const std::string& path) {
    if (!input.program) return save_shader(input.shader, path);
    return module_of(input)
        .and_then([&](const spirv::Words& words) {
          return path.ends_with(".spv") ? spirv::to_bytes(words) : spirv::disassemble(words);
        })
        .and_then([&](const std::string& bytes) { return write_file_atomically(path, bytes); });
  }

  Result<int> run_on_pair() {
    if (!test_.empty() || !flags_.mode.empty() || !flags_.passes.empty() || flags_.is_outside())
      return fail("a pair of shaders does not go with --test, --mode, --pass or --compiler");
    if (output_.empty() != after_output_.empty()) return fail("a pair needs both -o and --output-after, or neither");
    const Result<Target> target = target_.empty() ? Target() : parse_target(target_);
    const Result<Shader> before = target.and_then(
        [&](const Target&) { return load_specialised(input_, after_, loading_, check_.assumptions.pins); });
    const Result<Shader> after = before.and_then([&](const Shader&) { return load_shader(after_, loading_); });
    if (!after) return std::unexpected(after.error());
    check_.target = *target;
    qualify_loose_uniforms(*before, check_.assumptions);
    catch_interrupts();
    const Result<fuzz::ReducedPair> pair = fuzz::reduce_pair(*before, *after, check_, seconds_, was_interrupted);
    if (!pair) return fail(cat(input_, " against ", after_, ": ", pair.error().message));

    const size_t was = fuzz::written_instructions(*before) + fuzz::written_instructions(*after);
    const size_t is = fuzz::written_instructions(pair->before) + fuzz::written_instructions(pair->after);
    note(cat("reduced from ", was, " to ", is, " instructions; still ", to_string(pair->result.verdict), ": ",
             pair->result.reason, '\n'));
    report::add_verdict(json, pair->result);
    json.set("instructions_before", was).set("instructions", is);
    json.set("reduced", print_shader(pair->before)).set("reduced_after", print_shader(pair->after));
    if (output_.empty()) {
      print(cat("// before\n", print_shader(pair->before), "\n// after\n", print_shader(pair->after)));
      return kExitOk;
    }
    return save_shader(pair->before, output_)
        .and_then([&] { return save_shader(pair->after, after_output_); })
        .transform([] { return kExitOk; });
  }

  // Here --pass gives the steps to run, options and all, in place of the case's own.
  Result<std::string> with_options(const std::string& text) {
    Result<fuzz::Case> input = fuzz::parse_case(text);
    if (!input || (flags_.passes.empty() && target_.empty())) return text;
    if (!flags_.passes.empty()) {
      input->passes = join(std::exchange(flags_.passes, {}), ",");
      if (const auto steps = passes::parse_steps(input->passes); !steps) return std::unexpected(steps.error());
    }
    return (target_.empty() ? input->target : parse_target(target_)).transform([&](const Target& target) {
      input->target = target;
      return print_case(*input);
    });
  }

  Result<std::string> by_oracles(const std::string& original) {
    const Result<std::string> text = with_options(original);
    const Result<fuzz::Settings> settings =
        text.and_then([&](const std::string& input) { return flags_.settings(input); });
    if (!settings) return std::unexpected(settings.error());
    const std::optional<fuzz::Finding> finding =
        fuzz::triage(*text, {*settings, fuzz::Programs::find(settings->mode).libfuzzer}, {seconds_, was_interrupted});
    if (!finding && was_interrupted()) return fail("interrupted");
    if (!finding) return fail(input_ + ": no oracle fails on it, so there is nothing to reduce");
    if (const Result<> ran = require_compiler_ran(finding->failure); !ran) return std::unexpected(ran.error());
    note(cat(finding->failure.subject, ": ", finding->failure.cause, '\n'));
    json.set("failure", to_json(finding->failure));
    return finding->reduced;
  }

  Result<std::string> by_command(const std::string& text) {
    const fuzz::Case input = fuzz::parse_case(text).value();
    const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
    if (!scratch) return std::unexpected(scratch.error());
    // The test gets the form that the user has: SPIR-V for SPIR-V and for GLSL.
    const bool is_text = !input.program && (input_.ends_with(".ssa") || !is_shader_path(input_));
    const std::string file = *scratch / (is_text                       ? "shader.ssa"
                                         : input_.ends_with(".spvasm") ? "shader.spvasm"
                                                                       : "shader.spv");
    const std::array<std::string, 3> command = {
        "/bin/sh", "-c", refer_to_variable(test_.contains("{in}") ? test_ : test_ + " {in}", "{in}", "LOCKSTEP_IN")};
    const auto test = [&](const fuzz::Case& candidate) {
      return save_module(candidate, file).and_then([&] {
        return run_program(command, test_seconds_, std::array{"LOCKSTEP_IN=" + file});
      });
    };
    const Result<Exit> first = test(input);
    if (!first) return std::unexpected(first.error());
    if (first->end == Exit::End::kInterrupted) return fail("interrupted");
    if (!first->succeeded()) {
      const std::string how =
          first->timed_out() ? "timed out" : cat(first->signal() != 0 ? "died of signal " : "exited ", first->code);
      return fail(cat("the test must exit 0 on ", input_, " itself, but ", how, '\n', trim(first->output)));
    }
    const auto interesting = [&](const fuzz::Case& candidate) {
      return test(candidate).transform(&Exit::succeeded).value_or(false);
    };
    if (input.program)
      return print_case(fuzz::reduce({.program = input.program}, interesting, seconds_, was_interrupted));
    return print_shader(fuzz::reduce({.shader = input.shader.clone()}, interesting, seconds_, was_interrupted).shader);
  }

  std::string input_;
  FuzzFlags flags_;
  std::string target_;
  std::string test_;
  double test_seconds_ = 30;
  double seconds_ = 600;
  std::string output_;
  std::string after_;
  std::string after_output_;
  smt::CheckOptions check_;
  LoadOptions loading_;
};

}  // namespace

std::unique_ptr<Command> make_reduce_command() { return std::make_unique<ReduceCommand>(); }

}  // namespace lockstep::cli
