#include "ir/spirv/import.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/spirv/binary.h"
#include "ir/spirv/import/context.h"
#include "ir/spirv/import/threading.h"
#include "ir/transform/promote.h"
#include "ir/transform/tidy.h"
#include "ir/validate/validate.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// A function's local is made undefined at each call. That says nothing where it is overwritten before anything can read
// it, as a constant table is.
void drop_needless_resets(Function& function) {
  std::map<uint32_t, std::map<uint64_t, Instr*>> resets;  // By variable and address.
  for (Instr* instr : function.instructions()) {
    if (instr->is(OpClass::kConstruct) || instr->is(OpClass::kJump)) resets.clear();
    if (instr->variable == nullptr || instr->variable->storage != Storage::kLocal) continue;
    const Result<Access> access = resolve_access(*instr);
    if (instr->op != Op::kStore) resets.erase(instr->variable->id);
    if (instr->op != Op::kStore || !access || !access->steps.empty()) continue;
    Instr*& reset = resets[instr->variable->id][access->offset];
    if (reset != nullptr && reset->srcs().back().type() == access->type) function.erase(reset);
    reset = instr->srcs().back().def->op == Op::kUndef ? instr : nullptr;
  }
}

// Only OpImageSparseTexelsResident may look into a residency code.
void check_residency_codes(const Context& c) {
  std::vector<Instr*> pending = c.residency_codes;
  std::set<const Instr*> seen;
  while (!pending.empty()) {
    const Instr* code = pending.back();
    pending.pop_back();
    if (code->region() == nullptr || !seen.insert(code).second) continue;
    for (const Use& use : code->uses()) {
      Instr* user = use.user;
      if (user->is_phi() || user->op == Op::kMov || user->op == Op::kBcsel) {
        pending.push_back(user);
      } else if (!std::ranges::contains(c.residency_tests, user)) {
        refuse("a residency code used as a number");
      }
    }
  }
}

void remove_uncalled_builtins(Shader& shader) {
  std::set<const Function*> unused;
  for (const auto& function : shader.functions().subspan(1)) unused.insert(function.get());
  for (const auto& function : unused.empty() ? decltype(shader.functions())() : shader.functions()) {
    for (const Instr* instr : function->instructions()) unused.erase(instr->callee);
  }
  for (const Function* function : unused) shader.remove_function(function);
}

// Those that a pipeline's layout must provide.
std::set<Variable*> used_variables(const Shader& shader) {
  constexpr std::array kBound = {Storage::kUniform, Storage::kPush,    Storage::kBuffer,
                                 Storage::kTexture, Storage::kSampler, Storage::kImage};
  std::set<Variable*> used;
  for (const Instr* instr : shader.entry().instructions()) {
    for (Variable* variable : {instr->variable, instr->sampler}) {
      if (variable != nullptr && std::ranges::contains(kBound, variable->storage)) used.insert(variable);
    }
  }
  return used;
}

// Nothing if `choices` has learnt something, so that it has to be done again.
std::optional<Shader> try_to_translate(const Module& module, const Inst& entry, const ImportOptions& options,
                                       Choices& choices) {
  Shader shader;
  shader.source_name = module.source_name().empty() ? options.name : module.source_name();
  import_features(module, entry, shader);
  Context c(module, entry, shader, choices);
  c.copies_in_loops = options.is_for_export;
  import_body(c, entry[1]);
  c.mark_plain_accesses();
  const std::set<Variable*> statically_used = used_variables(shader);

  // An index that was a local may turn out to be a constant, which frees another local.
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds && promote_locals(shader, Promote::kAll); ++round)
    look_through_vectors(shader.entry());
  if (choices.learn()) return std::nullopt;
  c.settle_guards();
  thread_jumps(shader);
  recognise_idioms(shader.entry());
  drop_needless_resets(shader.entry());
  remove_unused(shader.entry(), true);
  check_residency_codes(c);
  const std::set<Variable*> still_used = used_variables(shader);
  for (Variable* variable : statically_used) {
    if (!still_used.contains(variable)) variable->attributes.push_back({std::string(kDeadUseAttribute)});
  }
  remove_uncalled_builtins(shader);
  c.controls.finish();
  c.interface.finish();
  if (const std::optional<Violation> violation = find_violation(shader)) {
    const std::string_view where = violation->instr != nullptr ? violation->instr->info().name : "a variable";
    refuse(cat("a use of ", where, " that the IR cannot hold: ", violation->message));
  }
  return shader;
}

Result<Shader> translate(std::span<const uint32_t> words, const ImportOptions& options) {
  constexpr int kMostTries = 32;
  const Module module(words, options.lines, options.specialisation);
  const Result<const Inst*> entry = choose_entry(module, options);
  if (!entry) return std::unexpected(entry.error());
  Choices choices;
  for (int tries = 0; tries < kMostTries; ++tries) {
    if (std::optional<Shader> shader = try_to_translate(module, **entry, options, choices)) return std::move(*shader);
  }
  refuse("a very long chain of choices between pointers");
}

}  // namespace

std::vector<ImportOptions> each_entry(std::span<const uint32_t> words, const ImportOptions& options) {
  try {
    const Module module(words);
    std::vector<ImportOptions> all;
    for (const Inst* entry : matching_entries(module, options))
      all.push_back({options.name, entry->text(2), stage_of(*entry), options.is_validated});
    return all.empty() ? std::vector{options} : all;
  } catch (const Refusal&) {
    return {options};  // Importing it will say why.
  }
}

Result<Shader> import_module(std::span<const uint32_t> words, const ImportOptions& options) {
  // Vulkan's rules include SPIR-V's own, so most modules are validated once.
  const Result<> for_vulkan = options.is_validated ? Result<>() : validate_module(words, options.name, Rules::kVulkan);
  if (Result<> valid = for_vulkan ? for_vulkan : validate_module(words, options.name); !valid)
    return std::unexpected(valid.error());
  try {
    Result<Shader> shader = translate(words, options);
    if (shader && !for_vulkan) shader->vulkan_violation = split(for_vulkan.error().message, '\n')[0];
    return shader;
  } catch (const Refusal& refusal) {
    return unsupported(refusal.feature);
  }
}

}  // namespace lockstep::spirv
