// The oracles for SPIR-V export, and the way to those for other compilers and drivers.
#include <algorithm>
#include <array>

#include "fuzz/oracles/judge.h"
#include "fuzz/report/bug_report.h"
#include "ir/interp/machine/run.h"
#include "ir/spirv/import.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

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

void attach(Failure& failure, const BugReport& report) {
  failure.report = report.markdown();
  failure.amber = report.amber;
  failure.before_assembly = spirv::disassemble(report.before).value_or("");
  if (!report.after.empty()) failure.after_assembly = spirv::disassemble(report.after).value_or("");
}

Verdict on_module(Judge& judge, const Case& input) {
  const Shader& shader = input.shader;
  if (input.program && judge.on_stage) judge.on_stage(kFrontEnd);
  const Result<spirv::Words> words = module_of(input);
  if (input.program && judge.on_stage) judge.on_stage(judge.subject);
  const Result<Shader> imported =
      words.and_then([](const spirv::Words& module) { return spirv::import_module(module, {.is_validated = true}); });
  const Mode mode = judge.settings.mode;
  if (words && mode == Mode::kCompiler && (imported || imported.error().unsupported))
    return on_compiler(judge, input, *words, imported ? &*imported : nullptr);
  if (!imported && imported.error().unsupported) {
    judge.count(Count::kUnsupported);
    return std::nullopt;
  }
  if (!imported) {
    judge.subject = to_string(input.program ? Mode::kImport : Mode::kExport);
    return judge.failure("invalid", "validator", imported.error().message);
  }
  if (mode == Mode::kDevice) return on_device(judge, input, *words, *imported);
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
