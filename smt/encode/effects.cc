// The effects that others see in order: atomics, barriers, image writes and volatile accesses.
#include <algorithm>

#include "ir/attributes.h"
#include "ir/overlap.h"
#include "ir/semantics/formula.h"
#include "ir/semantics/texels.h"
#include "smt/encode/encoder.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kVolatileSemantics = 0x8000;

bool is_atomic(const Instr& instr) {
  return instr.is(OpClass::kMemory) && instr.op != Op::kLoad && instr.op != Op::kStore &&
         instr.op != Op::kForeignAccess;
}

bool is_relaxed_atomic(const Instr& instr) {
  return is_atomic(instr) && (instr.pattern & kOrderingBits) == 0 && !instr.variable->is_volatile &&
         instr.variable->storage != Storage::kImage;
}

// Integer operations of which two in a row are one, on the two operands combined.
bool is_mergeable(const Instr& instr) {
  return instr.op == Op::kAtomic && is_relaxed_atomic(instr) && instr.type == instr.type.scalar() &&
         instr.type.is_int() && info(instr.reduction).has(kReducible);
}

// A fence next to a relaxed atomic makes it release or acquire for that one lane, which no other lane can stand in for.
// A workgroup's own barrier orders all of its lanes anyway.
bool orders_through_atomics(const Shader& shader) {
  return std::ranges::any_of(shader.functions(), [](const auto& function) {
    return std::ranges::any_of(function->instructions(), [](const Instr* instr) {
      const bool has_semantics = is_atomic(*instr) || instr->is(OpClass::kSignal);
      const bool is_own =
          instr->op == Op::kBarrier && instr->scope == kWorkgroupScope && instr->execution_scope == kWorkgroupScope;
      return has_semantics && (instr->pattern & kOrderingBits) != 0 && !is_own;
    });
  });
}

bool has_coherent_part(const DataType& type) {
  return has_attribute(type.attributes, "Coherent") || std::ranges::any_of(type.parts, has_coherent_part);
}

std::string with_semantics(const Ordering& ordering, const std::string& name) {
  return cat(name, " (scopes ", ordering.memory_scope, ' ', ordering.execution_scope, ", semantics ",
             hex(ordering.semantics), ')');
}

}  // namespace

// In the same words for both memory models.
Ordering Encoder::ordering_of(const Instr& instr) const {
  if (instr.is(OpClass::kMemory) && !is_atomic(instr)) return {};
  if (!options_.has_memory_model) return {instr.execution_scope, instr.scope, instr.pattern};
  Ordering ordering = spell_out_ordering(subject_.shader, instr);
  if (is_atomic(instr) && instr.variable->is_volatile && !instr.has(kPlain)) ordering.semantics |= kVolatileSemantics;
  return ordering;
}

// Empty for an access that is as coherent as all of BEFORE's in its group; the interface check has seen to those.
std::string Encoder::describe_coherence(const Instr& instr) const {
  const std::optional<AccessGroup> group = options_.least_coherent.empty() ? std::nullopt : group_of(instr);
  const auto least = group ? options_.least_coherent.find(*group) : options_.least_coherent.end();
  if (least == options_.least_coherent.end()) return "";
  const Coherence own = coherence_of(subject_.shader, instr);
  return own == least->second ? "" : cat(own.is_private ? "" : ", not private", ", coherent in scope ", own.scope);
}

// The last effect, if it has these lanes and nothing that others could notice has happened since.
Effect* Encoder::adjacent_effect(Term guard) {
  const bool is_adjacent = options_.merges_effects && is_just_after_effect_ && out_.effects.back().guard == guard;
  return is_adjacent ? &out_.effects.back() : nullptr;
}

void Encoder::run_ordered_access(const Instr& instr, const Place& place, std::vector<Term> args, Term in_bounds) {
  const Variable& variable = *instr.variable;
  const bool is_image = variable.storage == Storage::kImage;
  for (size_t i = index_count(instr); i < instr.num_srcs(); ++i) {
    const Words value = read(instr.src(i));
    const bool converts = is_image && instr.op == Op::kStore && options_.is_any_vulkan;
    // Vulkan does not say what a normalised format makes of a NaN.
    const bool keeps_nan = instr.src(i).type().is_float() && (rules_.of_moves(value[0].width) & kMayIgnoreNan) == 0;
    for (int c = 0; c < instr.src(i).components; ++c) {
      Word held = converts ? TexelFormat(variable).convert(c, value[c]) : value[c];
      if (converts && keeps_nan && TexelFormat(variable).has_channel(c))
        held = formula::ite(formula::feq(value[c], value[c]), held, value[c]);
      args.push_back(held.id);
    }
  }
  const std::string own = is_image ? image_space(variable).name : space_of(variable, 0).name;
  const std::string what = instr.callee != nullptr
                               ? instr.callee->name
                               : cat(instr.info().name, ' ', info(instr.reduction).name, ' ', to_string(instr.type));
  const Ordering ordering = ordering_of(instr);
  Effect effect{
      .name = with_semantics(ordering, cat(what, " on ", is_image ? variable.space() : own,
                                           instr.has(kPlain) ? ", not volatile" : "", describe_coherence(instr))),
      .guard =
          terms_.both(terms_.both(lanes_.path, in_bounds), instr.op == Op::kLoad ? kTrue : terms_.negate(is_helper())),
      .args = std::move(args),
      .published = shared_spaces_};
  if ((ordering.semantics & kOrderingBits) == 0)
    std::erase_if(effect.published, [&](const Space& space) { return space.name != own; });
  // A relaxed atomic orders nothing, so to read what another lane has since written elsewhere would be a race.
  const bool is_coherent = has_attribute(variable.attributes, "Coherent") || has_coherent_part(variable.type);
  const bool is_local = is_relaxed_atomic(instr) && instr.type.components <= 1 &&
                        (options_.has_memory_model || !is_coherent) &&
                        !options_.granules.contains(overlap_group(variable));
  Footprint footprint = is_local ? Footprint{place} : everywhere();
  if (instr.op == Op::kForeignAccess && !may_write(instr)) footprint.clear();
  out_.has_mergeable_atomic |= is_mergeable(instr) && out_.uniformity.holds(effect.args[0]);
  std::optional<Word> merged =
      before_ == nullptr && is_mergeable(instr) ? merge_atomic(instr, effect, footprint) : std::nullopt;
  Words result = merged ? Words{*merged} : add_effect(instr, std::move(effect), footprint);
  for (int c = 0; c < instr.type.components; ++c)
    result[c].id = terms_.ite(in_bounds, result[c].id, terms_.constant(instr.type.bits, 0));
  define(instr, result);
}

// Relaxed atomics on one address may happen in any order, so BEFORE may choose one in which nothing comes between a
// lane's two, or between those of a subgroup's lanes. They then add up to one atomic. AFTER has no such choice.
std::optional<Word> Encoder::merge_atomic(const Instr& instr, const Effect& effect, const Footprint& footprint) {
  const Word operand = lanes_.word(effect.args.back());
  // These are used twice from here on, and each use of a value that may be several could see its own.
  if (!terms_[effect.args[0]].is_firm() || !terms_[operand.id].is_firm()) return std::nullopt;
  if (options_.merges_atomics_of_lanes && subject_.shader.stage == Stage::kCompute && effect.guard == lanes_.path &&
      !orders_through_atomics(subject_.shader) && out_.uniformity.count_on(effect.args[0])) {
    Instr elect;
    elect.op = Op::kElect;
    elect.type = kBool;
    Effect single = effect;
    single.guard = terms_.both(lanes_.path, evaluate_across_lanes(lanes_, elect, {})[0].id);
    single.args.back() = lanes_.fold({Op::kReduce, instr.reduction, 0, false}, operand).id;
    const Word old = add_effect(instr, std::move(single), footprint)[0];
    is_just_after_effect_ = false;
    const Word first = lanes_.read_first(old);
    return combine(instr.reduction, first, lanes_.fold({Op::kExclusiveScan, instr.reduction, 0, false}, operand));
  }
  Effect* last = adjacent_effect(effect.guard);
  if (last == nullptr || last->name != effect.name || last->args[0] != effect.args[0] ||
      !terms_[last->args.back()].is_firm())
    return std::nullopt;
  const Word earlier = lanes_.word(last->args.back());
  last->args.back() = combine(instr.reduction, earlier, operand).id;
  return combine(instr.reduction, effect_result(instr.type, last->number, 0), earlier);
}

void Encoder::run_signal(const Instr& instr) {
  if (instr.op == Op::kDemote) return out_.memory.write(helper_space(), lanes_.path, {}, kTrue);
  if (instr.op == Op::kIsHelper) return define(instr, {lanes_.word(terms_.any(is_helper(), starts_as_helper()))});
  const Ordering ordering = ordering_of(instr);
  const std::string name = with_semantics(ordering, std::string(instr.info().name));
  const Fence fence{instr.op == Op::kBarrier, ordering.execution_scope, ordering.memory_scope, ordering.semantics};
  // With no access between two barriers, it makes no difference at which of them memory changes.
  if (Effect* last = adjacent_effect(lanes_.path); last != nullptr && !last->fences.empty()) {
    last->name += ", " + name;
    last->fences.push_back(fence);
    return;
  }
  add_effect(instr, {.name = name, .guard = lanes_.path, .published = shared_spaces_, .fences = {fence}}, everywhere());
}

// Whether `effect` is the last one over again, for lanes that did not run that. Lanes that a barrier waits for must
// meet at one instruction, so two are one only in BEFORE, which is undefined unless its workgroup takes one of them.
bool Encoder::is_other_arm(const Effect& effect) {
  if (!options_.merges_effects || out_.effects.empty() || effect.needs_all_lanes) return false;
  const auto may_join = [&](const Fence& fence) {
    return !fence.waits || (before_ == nullptr && fence.execution_scope == kWorkgroupScope);
  };
  const Effect& last = out_.effects.back();
  return last.name == effect.name && last.loop == loop_ && std::ranges::all_of(effect.fences, may_join) &&
         std::ranges::all_of(out_.effects, [&](const Effect& other) {
           return other.number != last.number || terms_.excludes(other.guard, effect.guard);
         });
}

Word Encoder::effect_result(Type type, size_t number, size_t component) {
  const std::string version = cat("effect.", number);
  const Term lane = terms_.lane();
  const Term result =
      terms_.call({.name = cat(version, '.', component, ':', type.bits, '@', loop_), .space = version, .loop = loop_},
                  type.bits, {&lane, 1});
  terms_.set_type(result, type.scalar());
  return lanes_.word(result);
}

// Effects of the same number in the two shaders share their unknown results; the goals see to it that they are the
// same.
Words Encoder::add_effect(const Instr& instr, Effect effect, const Footprint& footprint) {
  effect.needs_all_lanes = instr.info().has(kConvergent) && instr.op != Op::kBarrier;
  const bool joins = is_other_arm(effect);
  if (!out_.effects.empty()) effect.number = out_.effects.back().number + (joins ? 0 : 1);
  effect.location = instr.location;
  effect.time = out_.memory.now();
  effect.loop = loop_;
  effect.facts = out_.facts.size();
  for (const Space& space : effect.published)
    out_.memory.reset(space, effect.guard, cat("effect.", effect.number, '@', loop_), loop_, footprint);
  Words result;
  for (int c = 0; c < instr.type.components; ++c) result[c] = effect_result(instr.type, effect.number, c);
  out_.effects.push_back(std::move(effect));
  is_just_after_effect_ = !joins;
  return result;
}

}  // namespace lockstep::smt
