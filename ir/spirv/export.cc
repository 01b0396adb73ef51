#include "ir/spirv/export.h"

#include "ir/spirv/export/callbacks.h"
#include "ir/spirv/export/emitter.h"
#include "ir/spirv/export/legalize.h"
#include "ir/spirv/export/safeguard.h"
#include "ir/transform/tidy.h"

namespace lockstep::spirv {
namespace {

Words translate(Shader shader, const ExportOptions& options) {
  if (has_attribute(shader.attributes, kUnrolledAttribute)) {
    refuse("exporting a copy of a whole array whose length is a specialisation constant");
  }
  const std::vector<Callback> callbacks = outline_callbacks(shader);
  for (const auto& function : shader.functions()) legalize_operations(*function);
  legalize_for_modes(shader);
  safeguard(shader);
  legalize_jumps(shader, options.like_front_end);
  for (const auto& function : shader.functions()) remove_unused(*function);

  Writer writer(choose_minor_version(shader));
  require_as_imported(shader, writer);
  Variables variables(shader, writer);
  const FloatModes float_modes(shader);
  Output output{shader, writer, variables, float_modes};
  for (const auto& function : shader.functions()) output.functions[function.get()] = writer.new_id();
  for (const Callback& callback : callbacks)
    emit_callback(output, callback, output.callbacks.emplace_back(writer.new_id()));
  for (const auto& function : shader.functions()) {
    if (function->has_body()) emit_function(output, *function);
  }
  const Id entry = output.functions[&shader.entry()];
  declare_entry(shader, writer, variables, entry);
  float_modes.declare(writer, entry);
  return writer.finish();
}

}  // namespace

Shader as_exported(const Shader& shader) {
  Shader copy = shader.clone();
  std::erase_if(copy.attributes, [](const Attribute& attribute) { return attribute.name == kAssertionAttribute; });
  for (const auto& variable : copy.variables())
    std::erase_if(variable->attributes, [](const Attribute& attribute) { return attribute.name == kDeadUseAttribute; });
  for (const auto& function : copy.functions()) {
    for (Instr* instr : function->instructions()) instr->fast_math &= ~kAllowFormula;
    remove_unused(*function);
  }
  legalize_for_modes(copy);
  copy.vulkan_violation.clear();
  return copy;
}

Result<Words> export_module(const Shader& shader, const ExportOptions& options) {
  try {
    Words words = translate(shader.clone(), options);
    // The IR allows more than SPIR-V, such as a discard in a compute shader, and the validator can name each case.
    // What came from SPIR-V can go back, though, so there the fault is ours.
    if (const Result<> valid = validate_module(words, "what would be"); !valid) {
      const std::string& message = valid.error().message;
      if (shader.vulkan_rules && has_attribute(shader.attributes, kVersionAttribute))
        return fail("Lockstep wrote an invalid module; please report this: " + message);
      return unsupported(message.substr(0, message.find('\n')));
    }
    return words;
  } catch (const Refusal& refusal) {
    return unsupported(refusal.feature);
  }
}

}  // namespace lockstep::spirv
