// The oracles for SPIR-V export, and for someone else's compiler.
#include <algorithm>
#include <array>

#include "fuzz/compiler/compiler.h"
#include "fuzz/oracles/judge.h"
#include "ir/interp/machine/run.h"
#include "ir/spirv/import.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

Verdict on_compiler(Judge& judge, const spirv::Words& words, const Shader& before) {
  using Outcome = Compilation::Outcome;
  const Result<Compilation> result =
      Compiler::in_shell(judge.settings.compiler, judge.settings.compiler_seconds).compile(words);
  if (!result) return std::nullopt;  // The disk is full, which the campaign notices.
  if (result->outcome != Outcome::kCompiled) {
    return judge.failure(result->outcome == Outcome::kFailed ? "error" : std::string(to_string(result->outcome)),
                         result->outcome == Outcome::kInvalid ? "validator" : "compiler",
                         cat(result->detail, '\n', result->last_lines));
  }
  if (result->output == words) return std::nullopt;
  const Result<Shader> after = spirv::import_module(result->output, {.name = "the output", .is_validated = true});
  if (!after && !after.error().unsupported) return judge.failure("invalid", "validator", after.error().message);
  judge.count(after ? Count::kChanged : Count::kUnsupported);
  return after ? judge.same_meaning({before, *after, Contract::float_shader(), {}}, judge.one_in(8, 5)) : std::nullopt;
}

// The IR lets lanes disagree at a barrier or in an index into push constants, and SPIR-V cannot say that. It is no
// fault of export if the shader itself, under Vulkan's rules, breaks the same rule on the same inputs.
bool diverges_beyond_spirv(const Shader& shader, const Counterexample& found) {
  if (shader.vulkan_rules || found.kind != Counterexample::Kind::kUndefined) return false;
  Shader strict = shader.clone();
  strict.vulkan_rules = true;
  const RunResult result = run(strict, found.inputs, {});
  return std::ranges::any_of(
      std::array{"a divergent barrier", "push constants need a uniform one"},
      [&](const char* rule) { return result.reason.contains(rule) && found.summary.contains(rule); });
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
    if (diverges_beyond_spirv(shader, *found)) {
      judge.count(Count::kUnsupported);
      return std::nullopt;
    }
    return judge.difference("wrong-result", "interpreter", {shader, *imported, Contract::float_shader(), {}},
                            std::move(*found));
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
