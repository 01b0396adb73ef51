// The oracles for SPIR-V export, and for someone else's compiler.
#include <csignal>

#include "fuzz/compiler/process.h"
#include "fuzz/oracles/judge.h"
#include "ir/spirv/import.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr double kCompilerSeconds = 10;

Verdict on_compiler(Judge& judge, const spirv::Words& words, const Shader& before) {
  const Result<TemporaryDirectory> made = TemporaryDirectory::create();
  if (!made) return std::nullopt;  // The disk is full, which the campaign notices.
  const TemporaryDirectory& scratch = *made;
  const std::string bytes = spirv::to_bytes(words);
  if (!write_file_atomically(scratch / "in.spv", bytes)) return std::nullopt;
  const std::string command =
      substitute(substitute(judge.settings.compiler, "{in}", scratch / "in.spv"), "{out}", scratch / "out.spv");
  const Exit exit = run_shell(command, kCompilerSeconds);
  if (exit.timed_out)
    return judge.failure("hang", "compiler", cat("the compiler ran for more than ", kCompilerSeconds, " s"));
  if (exit.code != 0)
    return judge.failure(exit.code > 128 && exit.code < 128 + NSIG ? "crash" : "error", "compiler",
                         cat("exit code ", exit.code, ": ", exit.output));
  const Result<std::string> output = read_file(scratch / "out.spv");
  if (output && *output == bytes) return std::nullopt;
  const Result<Shader> after =
      output.and_then([](const std::string& raw) { return spirv::from_bytes(raw, "the output"); })
          .and_then([](const spirv::Words& module) { return spirv::import_module(module, {.name = "the output"}); });
  if (!after && !after.error().unsupported) return judge.failure("invalid", "validator", after.error().message);
  judge.count(after ? Count::kChanged : Count::kUnsupported);
  return after ? judge.same_meaning({before, *after, Contract::float_shader(), {}}, judge.one_in(8, 5)) : std::nullopt;
}

}  // namespace

Verdict on_module(Judge& judge, const Case& input) {
  const Shader& shader = input.shader;
  const Result<spirv::Words> words = module_of(input);
  const Result<Shader> imported =
      words.and_then([](const spirv::Words& module) { return spirv::import_module(module, {.is_validated = true}); });
  if (!imported && imported.error().unsupported) {
    judge.count(Count::kUnsupported);
    return std::nullopt;
  }
  if (!imported) {
    judge.subject = to_string(Mode::kExport);
    return judge.failure("invalid", "validator", imported.error().message);
  }
  if (judge.settings.mode == Mode::kCompiler) return on_compiler(judge, *words, *imported);
  judge.count(Count::kChanged);
  if (auto found = judge.search({shader, *imported, Contract::float_shader(), {}}, judge.settings.thorough)) {
    return judge.difference("wrong-result", "interpreter", {shader, *imported, Contract::float_shader(), {}},
                            std::move(*found));
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
