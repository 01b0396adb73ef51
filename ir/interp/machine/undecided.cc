#include "ir/interp/machine/undecided.h"

#include <algorithm>
#include <numeric>

#include "ir/sampler.h"

namespace lockstep::interp {
namespace {

bool is_within(const Instr* instr, const Instr* construct) {
  while (instr != nullptr && instr != construct) instr = instr->parent();
  return instr == construct;
}

bool writes(const Instr* instr) { return instr->is(OpClass::kMemory) && instr->info().has(kEffect); }

// What may run from `construct` on, before the end of `until`.
std::vector<Instr*> instructions_between(const Instr& construct, const Instr* until) {
  const Instr* start = &construct;
  for (const Instr* outer = start; outer != nullptr && is_within(outer, until); outer = outer->parent()) {
    if (outer->op == Op::kLoop) start = outer;
  }
  std::vector<Instr*> all = construct.region()->function().instructions();
  all.erase(all.begin(), std::ranges::find(all, start));
  std::erase_if(all, [&](const Instr* instr) { return !is_within(instr, until); });
  return all;
}

}  // namespace

Influence influence_of(const Shader& shader, const Instr& construct) {
  Influence influence{&construct};
  std::vector<Instr*> inside;
  for (bool grew = true; std::exchange(grew, false);) {
    inside = instructions_between(construct, influence.until);
    for (const Instr* instr : inside) {
      const bool jumps = instr->op == Op::kBreak || instr->op == Op::kContinue || instr->op == Op::kReturn;
      if (!jumps || is_within(instr->target(), influence.until)) continue;
      influence.until = instr->target();
      grew = true;
    }
  }
  if (influence.until != nullptr) inside.append_range(influence.until->exit_phis());

  bool calls = false;
  bool discards = false;
  for (const Instr* instr : inside) {
    if (!instr->type.is_void()) influence.values.push_back(instr);
    if (writes(instr)) influence.stores.push_back(instr);
    calls |= instr->op == Op::kCall && instr->callee->has_body();
    influence.has_events |= instr->is(OpClass::kPipeline);
    discards |= instr->op == Op::kDiscard || instr->op == Op::kDemote;
    const bool reads_quad = instr->op == Op::kTexture && info(instr->message).implicit_lod;
    influence.crosses_lanes |= reads_quad || instr->is(OpClass::kSubgroup) || instr->is(OpClass::kDerivative) || calls;
  }
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : calls || discards ? function->instructions() : std::vector<Instr*>()) {
      influence.has_events |= calls && instr->is(OpClass::kPipeline);
      if (!writes(instr)) continue;
      const bool is_own = instr->variable->storage == Storage::kOutput || instr->variable->storage == Storage::kLocal;
      if (calls || !is_own) influence.stores.push_back(instr);
    }
  }
  return influence;
}

bool leaves_its_loop(const Instr& instr) {
  const Instr* loop = instr.parent();
  while (loop != nullptr && loop->op != Op::kLoop) loop = loop->parent();
  if (loop == nullptr) return false;
  for (const Instr* at = &instr; at != loop;) {
    const Instr* jump = at->region()->last();
    for (const Instr* later = at->next(); later != nullptr; later = later->next()) {
      const auto continues_there = [&](const Instr* each) {
        return each->op == Op::kContinue && is_within(each, later);
      };
      if (std::ranges::any_of(loop->jumps(), continues_there)) return false;
    }
    if (jump->op != Op::kBreak || !is_within(jump->target(), loop)) return true;
    at = jump->target();
  }
  return true;
}

void UndecidedPlaces::add(uint32_t space, const Instr& store, int first, Lanes lanes, const ErrorBound& why) {
  std::vector<Reach>& all = by_space_[space];
  auto reach = std::ranges::find(all, &store, &Reach::store);
  if (reach == all.end()) {
    reach = all.insert(reach, {&store});
    reach->why.follow(why);
    const Access access = resolve_access(store).value();
    if (store.variable->storage != Storage::kImage && !store.variable->may_overlap() &&
        store.op != Op::kForeignAccess) {
      reach->first = access.offset;
      reach->size = ((access.type.components - 1) * access.component_stride) + access.type.scalar_bytes();
      reach->last = reach->first + reach->size - 1;
      for (const Access::Step& step : access.steps) {
        reach->period = std::gcd(reach->period, step.stride);
        reach->last += step.length == 0 ? kDescriptorStride : step.stride * (step.length - 1);
      }
    }
  }
  for (const int lane : Each(lanes)) reach->lanes.set(first + lane);
}

std::optional<ErrorBound> UndecidedPlaces::at(const Place& place) const {
  const auto found = by_space_.find(place.space);
  if (all_ || found == by_space_.end()) return all_;
  for (const Reach& reach : found->second) {
    if (place.offset < reach.first || place.offset > reach.last) continue;
    if (reach.period != 0 && (place.offset - reach.first) % reach.period >= reach.size) continue;
    if (place.lane == kAllLanes || reach.lanes[place.lane]) return reach.why;
  }
  return std::nullopt;
}

}  // namespace lockstep::interp
