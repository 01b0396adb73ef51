// Availability, visibility and privacy. Which access of AFTER stands for which of BEFORE is not known, so each must be
// as coherent as the least of BEFORE's in its group, and any of BEFORE's that are more so are left to the proof as
// effects.
#include "ir/coherence.h"

#include <map>
#include <set>

#include "ir/attributes.h"
#include "smt/interface/parts.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Groups = std::map<AccessGroup, std::vector<const Instr*>>;

// Adds the memory that the shader reaches through two variables that are not equally coherent.
void find_mixed_views(const Side& side, std::set<std::string>& mixed) {
  std::map<std::string, std::vector<const Instr*>> seen;
  for (const Instr* instr : side.instructions) {
    const std::optional<AccessGroup> group = group_of(*instr);
    if (!group) continue;
    const Coherence own = coherence_of(side.shader, *instr);
    bool is_new = true;
    for (const Instr* other : seen[group->memory]) {
      const bool is_alike = coherence_of(side.shader, *other) == own;
      if (other->variable != instr->variable && !is_alike) mixed.insert(group->memory);
      is_new &= other->variable != instr->variable || !is_alike;
    }
    if (is_new) seen[group->memory].push_back(instr);
  }
}

template <typename Wanted>
Groups groups_of(const Side& side, const Wanted& is_wanted) {
  Groups groups;
  for (const Instr* instr : side.instructions) {
    const std::optional<AccessGroup> group = group_of(*instr);
    if (group && is_wanted(*instr, *group)) groups[*group].push_back(instr);
  }
  return groups;
}

Coherence weaker(Coherence a, const Coherence& b) {
  a.is_private |= b.is_private;
  if (!scope_includes(b.scope, a.scope))
    a.scope = scope_includes(a.scope, b.scope) ? b.scope : uint8_t{kInvocationScope};
  return a;
}

enum class Cover : uint8_t { kNone, kInPart, kWhole };

// Another lane is ordered after a store only through a release of its storage class, and a load after another lane only
// through such an acquire. If each of those has MakeAvailable, or MakeVisible, in that scope, an access that is not
// private needs none of its own.
Cover cover_by_barriers(const Side& side, const Instr& access, const AccessGroup& group, uint8_t scope) {
  const uint32_t direction = kOrderingBits & ~(group.writes ? kAcquire : kRelease);
  bool some = false;
  bool all = true;
  for (const Instr* instr : side.instructions) {
    all &= !instr->is(OpClass::kPipeline) || instr->op == Op::kForeign;
    const bool has_semantics = instr->is(OpClass::kSignal) || (instr->is(OpClass::kMemory) && instr->callee == nullptr);
    if (!has_semantics || (instr->pattern & direction) == 0 || (instr->pattern & semantics_of(*access.variable)) == 0)
      continue;
    const bool covers = (instr->pattern & (group.writes ? kMakeAvailable : kMakeVisible)) != 0;
    some |= covers;
    all &= covers && scope_includes(instr->scope, scope);
  }
  if (!some) return Cover::kNone;
  return all && !is_ray_tracing(side.shader.stage) ? Cover::kWhole : Cover::kInPart;
}

std::string describe_loss(const Instr& access, const AccessGroup& group, const Coherence& was, const Coherence& is) {
  const std::string_view operand = group.writes ? "MakePointerAvailable" : "MakePointerVisible";
  const std::string lost =
      is.is_private && !was.is_private ? "NonPrivatePointer or Coherent" : cat(operand, " in scope ", was.scope);
  return cat(group.writes ? "a store to '" : "a load from '", access.variable->name, "' loses ", lost, at_line(access));
}

}  // namespace

// Between two modules in the GLSL450 model, Coherent on a descriptor is compared with its other decorations,
// unless only some of the variables at its binding have it.
void compare_coherence(const Side& before, const Side& after, InterfaceChanges& changes) {
  const auto has_model = [](const Side& side) { return has_attribute(side.shader.attributes, kMemoryModelAttribute); };
  const bool either_has_model = has_model(before) || has_model(after);
  std::set<std::string> mixed;
  if (!either_has_model) {
    find_mixed_views(before, mixed);
    find_mixed_views(after, mixed);
  }
  const auto is_wanted = [&](const Instr& access, const AccessGroup& group) {
    return either_has_model || access.variable->storage == Storage::kMemory || mixed.contains(group.memory);
  };
  Groups rewritten = groups_of(after, is_wanted);
  for (const auto& [group, accesses] : groups_of(before, is_wanted)) {
    const auto level = [](const Side& side, const Instr* access) { return coherence_of(side.shader, *access); };
    Coherence least = level(before, accesses[0]);
    for (const Instr* access : accesses) least = weaker(least, level(before, access));
    const auto require = [&](const Instr* access, const Coherence& wanted) {
      const Coherence own = level(after, access);
      if (own.includes(wanted)) return;
      const Cover cover = own.is_private ? Cover::kNone : cover_by_barriers(after, *access, group, wanted.scope);
      if (cover != Cover::kWhole) changes.add(cover == Cover::kNone, describe_loss(*access, group, wanted, own));
    };
    const std::vector<const Instr*>& theirs = rewritten[group];
    for (const Instr* access : theirs) require(access, least);
    for (size_t i = 0; i < accesses.size(); ++i) {
      const Coherence own = level(before, accesses[i]);
      if (own == least) continue;
      changes.least_coherent[group] = least;
      // No access has gone, so one of them has lost it.
      const auto keeps_it = [&](const Instr* access) { return level(after, access).includes(own); };
      if (theirs.size() == accesses.size() && std::ranges::none_of(theirs, keeps_it)) require(theirs[i], own);
    }
  }
}

}  // namespace lockstep::smt
