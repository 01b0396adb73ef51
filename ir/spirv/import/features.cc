#include "ir/spirv/import/features.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::spirv {
namespace {

const char* model_name(const Inst& entry) {
  return spv::ExecutionModelToString(static_cast<spv::ExecutionModel>(entry[0]));
}

void import_mode(const Inst& inst, ShaderInfo& info) {
  inst.refuse_if_untreated();
  const auto mode = static_cast<ExecutionMode>(inst[1]);
  const std::string name = spv::ExecutionModeToString(mode);
  if (mode == ExecutionMode::MaximallyReconvergesKHR) info.open_reconvergence = false;
  if (mode == ExecutionMode::OutputVertices && info.stage == Stage::kTessControl) info.workgroup_size = {inst[2], 1, 1};
  if (mode == ExecutionMode::Invocations && inst[2] == 1) return;
  if (is_carried(treatment_of(WordKind::kMode, name)))
    info.attributes.push_back({inst.args.size() > 2 ? cat(name, '.', inst[2]) : name});
}

// One promise for each declaration, so that AFTER gains one if it has more.
void note_restricted_pointers(const Module& module, ShaderInfo& info) {
  int count = 0;
  for (const auto& [key, decorations] : module.all_decorations()) {
    const Inst& target = module.def(key.first);
    const bool is_address =
        target.code == Code::OpFunctionParameter && module.def(target.type).code == Code::OpTypePointer &&
        static_cast<StorageClass>(module.def(target.type)[0]) == StorageClass::PhysicalStorageBuffer;
    // glslang puts it on the members of a buffer_reference block.
    const auto points_to_it = [&](const Inst& type) {
      return type.code == Code::OpTypePointer && type[1] == key.first &&
             static_cast<StorageClass>(type[0]) == StorageClass::PhysicalStorageBuffer;
    };
    const bool is_member = target.code == Code::OpTypeStruct &&
                           std::ranges::contains(decorations, Decoration::Restrict, &Decorated::decoration) &&
                           std::ranges::any_of(module.globals(), points_to_it);
    if (is_member || std::ranges::contains(decorations, is_address ? Decoration::Restrict : Decoration::RestrictPointer,
                                           &Decorated::decoration))
      info.attributes.push_back({std::string(kAssertionAttribute), cat("Restrict of pointer ", ++count)});
  }
}

// Entry points, their modes and their built-ins count only for the one that is imported.
bool concerns_all(const Inst& inst) {
  return inst.code != Code::OpEntryPoint && inst.code != Code::OpExecutionMode &&
         inst.code != Code::OpExecutionModeId &&
         !(inst.untreated_word && inst.untreated_word->first == WordKind::kBuiltIn);
}

}  // namespace

std::optional<Stage> stage_of(const Inst& entry) {
  const auto found = std::ranges::find(execution_models(), static_cast<spv::ExecutionModel>(entry[0]));
  if (found == execution_models().end()) return std::nullopt;
  return static_cast<Stage>(found - execution_models().begin());
}

std::vector<const Inst*> matching_entries(const Module& module, const ImportOptions& options) {
  std::vector<const Inst*> entries = module.globals(Code::OpEntryPoint);
  std::erase_if(entries, [&](const Inst* entry) {
    return (!options.entry.empty() && options.entry != entry->text(2)) ||
           (options.stage && options.stage != stage_of(*entry));
  });
  return entries;
}

Result<const Inst*> choose_entry(const Module& module, const ImportOptions& options) {
  const std::vector<const Inst*> matches = matching_entries(module, options);
  std::vector<std::string> names;
  for (const Inst* entry : module.globals(Code::OpEntryPoint))
    names.push_back(cat(entry->text(2), " (", model_name(*entry), ')'));
  if (matches.size() == 1) return matches[0];
  if (names.empty()) return unsupported("a module without an entry point");
  const std::string list = join(names, ", ");
  if (!matches.empty())
    return fail(cat(options.name, ": several entry points; choose with --entry or --stage: ", list));
  const std::string wanted = options.entry.empty() ? "of that stage" : cat('\'', options.entry, '\'');
  return fail(cat(options.name, ": no entry point ", wanted, "; it has ", list));
}

std::vector<const Inst*> modes_of(const Module& module, const Inst& entry) {
  std::vector<const Inst*> modes;
  for (const Inst& inst : module.globals()) {
    const bool is_mode = inst.code == Code::OpExecutionMode || inst.code == Code::OpExecutionModeId;
    if (is_mode && inst[0] == entry[1]) modes.push_back(&inst);
  }
  return modes;
}

void import_features(const Module& module, const Inst& entry, ShaderInfo& info) {
  entry.refuse_if_untreated();
  for (const Inst& inst : module.globals()) {
    if (concerns_all(inst)) inst.refuse_if_untreated();
  }
  info.stage = stage_of(entry).value();
  info.open_reconvergence = info.open_reduction_order = info.vulkan_rules = true;
  std::vector<std::string> capabilities;
  for (const Inst* inst : module.globals(Code::OpCapability)) {
    const auto capability = static_cast<Capability>((*inst)[0]);
    if (capability != Capability::Shader) capabilities.emplace_back(spv::CapabilityToString(capability));
  }
  if (static_cast<spv::MemoryModel>((*module.globals(Code::OpMemoryModel).at(0))[1]) == spv::MemoryModel::Vulkan)
    info.attributes.push_back({std::string(kMemoryModelAttribute)});
  // The evaluation shader may be the one that says how large a patch is. Every device takes 32 vertices.
  if (info.stage == Stage::kTessControl) info.workgroup_size = {32, 1, 1};
  for (const Inst* mode : modes_of(module, entry)) import_mode(*mode, info);
  note_restricted_pointers(module, info);

  std::vector<std::string> extensions;
  for (const Inst* inst : module.globals(Code::OpExtension)) extensions.push_back(inst->text(0));
  const auto note = [&](std::string_view name, std::string value) {
    if (!value.empty()) info.attributes.push_back({std::string(name), std::move(value)});
  };
  note(kVersionAttribute, cat(module.minor_version()));
  note(kEntryAttribute, entry.text(2) == "main" ? "" : entry.text(2));
  note(kCapabilitiesAttribute, join(capabilities, " "));
  note(kExtensionsAttribute, join(extensions, " "));
}

void import_control(const Inst& inst, ShaderInfo& info) {
  inst.refuse_if_untreated();
  if (inst.code == Code::OpSelectionMerge) return;
  const bool is_loop = inst.code == Code::OpLoopMerge;
  const WordKind kind = is_loop ? WordKind::kLoopControl : WordKind::kFunctionControl;
  const uint32_t promises = inst[is_loop ? 2 : 0] & treated_bits(kind, Treatment::kPromise);
  if (promises == 0) return;
  Attribute attribute{std::string(kAssertionAttribute), cat(to_string(kind), ' ', hex(promises))};
  for (const uint32_t operand : inst.args.subspan(is_loop ? 3 : 2)) attribute.value += cat(' ', operand);
  if (!std::ranges::contains(info.attributes, attribute)) info.attributes.push_back(std::move(attribute));
}

}  // namespace lockstep::spirv
