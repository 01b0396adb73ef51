// Which address space holds each variable, and in cells of what width.
#include <algorithm>

#include "ir/overlap.h"
#include "ir/pipeline.h"
#include "smt/encode/encoder.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// Others see what happens to it, but it has no place in the interface.
bool is_unnamed(const Variable& variable) {
  return (variable.storage == Storage::kShared && !variable.aliased) ||
         (variable.storage == Storage::kLocal && variable.is_volatile);
}

}  // namespace

// Any one-to-one naming is sound; this one tends to agree between a shader and its optimised form.
void Encoder::name_shared_variables(std::span<const Instr* const> accesses) {
  for (const Instr* access : accesses) {
    if (is_unnamed(*access->variable) && access->op != Op::kStore) shared_names_[access->variable];
  }
  std::map<std::string, int> counts;
  for (const auto& variable : subject_.shader.variables()) {
    if (!shared_names_.contains(variable.get())) continue;
    const std::string_view kind = variable->zeroed ? "zeroed." : "shared.";
    const std::string shape = cat(variable->storage == Storage::kLocal ? "volatile." : kind, variable->type.length);
    shared_names_[variable.get()] = cat(shape, '.', counts[shape]++);
  }
}

void Encoder::survey_memory() {
  if (!subject_.locals)
    subject_.locals.emplace(subject_.shader, before_ == nullptr ? "local.before." : "local.after.",
                            options_.free_constants.empty() ? 0 : kLongestSizedArray);
  std::vector<const Instr*> accesses;
  for (const auto& function : subject_.shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->is(OpClass::kMemory) && !is_plain_local(*instr->variable)) accesses.push_back(instr);
    }
  }
  name_shared_variables(accesses);

  const bool calls = runs_shaders(subject_.shader);
  std::set<Space> written;
  std::map<std::string, std::set<const Variable*>> views;
  std::set<std::string> with_bools;
  for (const Instr* access : accesses) {
    const Variable& variable = *access->variable;
    if (access->op == Op::kArrayLength || is_never_read(variable)) continue;
    const Type type = resolve_access(*access)->type;
    const Space space =
        variable.storage == Storage::kImage ? image_space(variable) : space_of(variable, cell_width(variable, type));
    // Another dispatch may write what is not private, and hand it over through an atomic.
    const bool others_may_write =
        variable.is_writable() && space.is_shared() && (calls || !coherence_of(subject_.shader, *access).is_private);
    if (may_write(*access) || others_may_write) written.insert(space);
    views[space.name].insert(&variable);
    if (space.width == 1) with_bools.insert(space.name);
  }
  for (const Space& space : written) {
    if (space.audience == Space::Audience::kNextStage) output_spaces_.push_back(space);
    if (!space.is_shared()) continue;
    shared_spaces_.push_back(space);
    if (space.audience == Space::Audience::kEveryone && views[space.name].size() > 1 && with_bools.contains(space.name))
      throw Unmodelled{"written buffers that may overlap and hold bools"};
  }
}

bool Encoder::is_never_read(const Variable& variable) const {
  return is_unnamed(variable) && !shared_names_.contains(&variable);
}

int Encoder::cell_width(const Variable& variable, Type type) const {
  if (options_.granules.empty() || type.is_bool()) return type.bits;
  const auto found = options_.granules.find(overlap_group(variable));
  return found != options_.granules.end() ? 8 * found->second : type.bits;
}

Space Encoder::space_of(const Variable& variable, int width) const {
  using Start = Space::Start;
  using Audience = Space::Audience;
  switch (variable.storage) {
    case Storage::kLocal:
      return {variable.is_volatile ? shared_names_.at(&variable) : "", width, Start::kUndefined, Audience::kLane};
    case Storage::kShared:
      return {variable.aliased ? variable.space() : shared_names_.at(&variable), width,
              variable.zeroed ? Start::kZero : Start::kUniform, Audience::kWorkgroup};
    case Storage::kOutput:
      return {variable.space(), width, Start::kUndefined, Audience::kNextStage};
    case Storage::kGroupOutput:
      return {variable.space(), width, Start::kUniform, Audience::kWorkgroupAndNextStage};
    case Storage::kPayload:
      if (variable.is_incoming_payload()) return {variable.space(), width, Start::kPerLane, Audience::kNextStage};
      return {cat(before_ == nullptr ? "before." : "after.", variable.space()), width, Start::kUndefined};
    case Storage::kInput:
      return {variable.space(), width, variable.is_uniform() ? Start::kUniform : Start::kPerLane};
    default: {
      const std::string_view overlapping = options_.has_addresses ? "memory" : "aliased";
      return {variable.may_overlap() ? std::string(overlapping) : variable.space(), width, Start::kUniform,
              Audience::kEveryone};
    }
  }
}

}  // namespace lockstep::smt
