// Control flow. The constructs that are open stand on a stack of their own, so that a subgroup can wait anywhere.
#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "ir/interp/machine/opaque.h"
#include "ir/interp/machine/subgroup.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// Loops shorter than this are not watched for repeating themselves.
constexpr uint64_t kFirstSnapshot = 64;

bool is_phi(const Instr* instr) { return instr != nullptr && instr->is_phi(); }
bool spans_workgroup(uint8_t scope) { return scope != kSubgroupScope && scope != kInvocationScope; }

// Whether an `undef` may arrive here as it is. What is only computed from one may still have a single value.
bool may_be_undef(const Instr& value, std::set<const Instr*>& seen) {
  if (value.op == Op::kUndef) return true;
  const bool passes_on = value.is_phi() || value.op == Op::kMov || value.op == Op::kVec || value.op == Op::kInot;
  return passes_on && seen.insert(&value).second &&
         std::ranges::any_of(value.srcs(), [&](const Operand& source) { return may_be_undef(*source.def, seen); });
}

}  // namespace

Subgroup::Subgroup(Workgroup& workgroup)
    : workgroup_(workgroup),
      shader_(workgroup.shader),
      world_(workgroup.world),
      settings_(workgroup.settings),
      outcome_(workgroup.outcome),
      memory_(workgroup.memory) {
  accesses_.reserve(shader_.entry().id_bound() / 2);
  for (const auto& function : shader_.functions()) {
    const std::vector<uint32_t> unset(function->id_bound(), kUnset);
    code_.try_emplace(function.get(), code_.size(), unset, unset);
  }
}

void Subgroup::start(int first, Lanes launched) {
  const Inputs& inputs = world_.inputs();
  domain_.reset(inputs.subgroup_size, launched, settings_.allowed ? &workgroup_.tracker : nullptr, settings_.choice);
  domain_.first_lane = first;
  domain_.flushed = (settings_.taken & kTakesFlushing) != 0 ? workgroup_.rules.open_denormals() : 0;
  domain_.drops_specials = (settings_.taken & kTakesSpecials) != 0;
  lane_cells_.clear();
  for (auto& [function, code] : code_) std::ranges::fill(code.registers, kUnset);
  current_ = &code_.at(&shader_.entry());
  next_ = shader_.entry().body().first();
  frames_.assign(1, {nullptr, current_, launched});
  arms_.clear();
  fence_ = {};
  steps_ = 0;
  launched_ = launched;
  discarded_ = shader_.stage == Stage::kFragment ? to_lanes(inputs.helpers) & launched : 0;
  demoted_ = 0;
  narrow_all_ = loosely_joined_ = false;
  domain_.toward_zero = workgroup_.rules.toward_zero();
  in_strip_.clear();
  objects_.clear();
  callbacks_.reset();
  events_.clear();
  if (!world_.interface().find_space(std::string(kEventCountSpace))) return;
  events_.resize(kMaxLanes);
  store_lanes(world_.interface().event_count_space(), 0, kI32, domain_.constant(32, 0));
}

void Subgroup::resume() {
  barrier_ = {};
  const uint64_t first_step = steps_;
  while (!stopped() && !frames_.empty() && barrier_.instr == nullptr) {
    const Instr* instr = domain_.active != 0 ? next_ : nullptr;
    if (instr == nullptr) {
      instr = frames_.back().construct;
      end_region();
    } else if (++steps_ > settings_.fuel) {
      stop(Ending::kOutOfFuel, cat("still running after ", settings_.fuel, " instructions"));
    } else {
      next_ = instr->next();
      if (!instr->is_phi()) execute(*instr);
    }
    if (stopped()) outcome_.stopped_at = instr;
  }
  outcome_.steps = std::max(outcome_.steps, steps_);
  outcome_.work += steps_ - first_step;
}

void Subgroup::stop(Ending ending, std::string reason, bool is_unavoidable) {
  if (!stopped()) outcome_.stop = {ending, std::move(reason), is_unavoidable};
}

bool Subgroup::is_used(const Instr& instr) {
  std::unordered_set<const Instr*>& used = workgroup_.used;
  if (!used.empty()) return used.contains(&instr);
  std::vector<const Instr*> pending;
  for (const auto& function : shader_.functions()) {
    for (const Instr* each : function->instructions()) {
      if (each->type.is_void() || each->info().has(kEffect) || each->op == Op::kCall) pending.push_back(each);
    }
  }
  while (!pending.empty()) {
    const Instr* user = pending.back();
    pending.pop_back();
    if (!used.insert(user).second) continue;
    for (const Operand& source : user->srcs()) pending.push_back(source.def);
  }
  return used.contains(&instr);
}

void Subgroup::execute(const Instr& instr) {
  domain_.drop_temporaries();
  domain_.permissions = settings_.allowed || settings_.taken != 0 ? workgroup_.rules.permissions(instr) : 0;
  // A pass may leave behind what it has replaced, and that says nothing of what runs in its place.
  if (settings_.own != nullptr) workgroup_.tracker.own = is_used(instr) ? settings_.own : nullptr;
  switch (instr.info().op_class) {
    case OpClass::kMemory:
      return access_memory(instr);
    case OpClass::kCall:
      return call(instr);
    case OpClass::kSignal:
      return signal(instr);
    case OpClass::kPipeline:
      return run_pipeline(instr);
    case OpClass::kConstruct:
      return enter(instr);
    case OpClass::kJump:
      return jump(instr);
    default:
      return compute(instr);
  }
}

// Notes that `value` picks a branch or an address. Gives the lanes in which it might have picked another.
Lanes Subgroup::steer_by(Word value) {
  if ((domain_.undefined(value) & domain_.active) != 0) {
    outcome_.followed_undefined = true;
    if (!settings_.follow_undefined)
      stop(Ending::kUndefinedControl, "a branch or an index depends on an undefined value");
  }
  Lanes undecided = 0;
  for (const int lane : Each(settings_.allowed ? domain_.active : 0)) {
    const ErrorBound& bound = domain_.bounds(value)[lane];
    outcome_.control.follow_bits(bound);
    if (!bound.has_one_pattern()) undecided |= only(lane);
  }
  return undecided;
}

void Subgroup::mark_store(const Instr& store, Lanes lanes) {
  const uint32_t space = world_.backing(world_.interface().space_of(shader_, *store.variable));
  workgroup_.undecided.add(space, store, domain_.first_lane, lanes, outcome_.control);
}

void Subgroup::check_branch(const Instr& construct, Word selector) {
  const Lanes undefined = domain_.undefined(selector) & domain_.active;
  if (std::set<const Instr*> seen; undefined != 0 && shader_.vulkan_rules && may_be_undef(*construct.src(0).def, seen))
    stop(Ending::kUndefinedBehaviour, cat("lane ", number_of(lowest(undefined)), " branches on an undefined value"));

  Lanes undecided = steer_by(selector);
  if (undecided == 0) return;
  const auto [entry, added] = workgroup_.influences.try_emplace(&construct);
  if (added) entry->second = influence_of(shader_, construct);
  const Influence& influence = entry->second;
  Frame& frame = *std::ranges::find_if(frames_.rbegin(), frames_.rend(), [&](const Frame& each) {
    return each.construct == influence.until || each.construct == nullptr || each.construct->op == Op::kCall;
  });
  if (influence.crosses_lanes) undecided = frame.entered;
  frame.undecided |= undecided;
  if (!std::ranges::contains(frame.influences, &influence)) frame.influences.push_back(&influence);
  if (influence.has_events) workgroup_.undecided.add_all(outcome_.control);
  for (const Instr* store : influence.stores) mark_store(*store, undecided);
}

void Subgroup::enter(const Instr& construct) {
  const Lanes entered = domain_.active;
  frames_.push_back({.construct = &construct, .code = current_, .entered = entered, .first_arm = arms_.size()});
  if (construct.op == Op::kLoop) {
    feed_phis(construct.regions()[0]->first(), construct);
    frames_.back().continued = entered;
  } else if (construct.op == Op::kBlock) {
    arms_.push_back(entered);
  } else {
    const Word selector = read(construct.src(0))[0];
    check_branch(construct, selector);
    if (construct.op == Op::kSwitch) {
      split_by_cases(construct, selector);
    } else {
      const Lanes taken = domain_.lanes_where(selector);
      arms_.insert(arms_.end(), {taken, entered & ~taken});
    }
  }
  frames_.back().was_loose = loosely_joined_;
  next_ = nullptr;
}

void Subgroup::split_by_cases(const Instr& construct, Word selector) {
  const uint64_t* values = domain_.bits(selector);
  Lanes waiting = domain_.active;
  for (const Region* region : construct.regions()) {
    Lanes taken = 0;
    for (const int lane : Each(waiting)) {
      if (region != construct.regions().back() && !std::ranges::contains(region->cases, values[lane])) continue;
      // Lanes that reach one case by different values need not run it together.
      if (taken != 0 && values[lane] != values[lowest(taken)]) loosely_joined_ = true;
      taken |= only(lane);
    }
    waiting &= ~taken;
    arms_.push_back(taken);
  }
}

// Begins the innermost construct's next arm or iteration, or leaves it.
void Subgroup::end_region() {
  Frame& frame = frames_.back();
  const Instr* construct = frame.construct;
  if (construct != nullptr && construct->op == Op::kLoop) {
    domain_.active = std::exchange(frame.continued, 0);
    if (frame.turn++ != 0) rejoin(frame.entered, std::exchange(frame.continuations, 0));
    if (domain_.active == 0) return leave();
    next_ = construct->regions()[0]->first();
    if (frame.turn >= kFirstSnapshot && repeats(frame)) {
      stop(Ending::kNeverEnds,
           cat("a loop repeats its state every ", frame.turn - frame.snapshot.iteration, " iterations"));
    }
  } else if (construct != nullptr && frame.turn < construct->regions().size()) {
    frame.is_loose |= std::exchange(loosely_joined_, frame.was_loose);
    domain_.active = arms_[frame.first_arm + frame.turn];
    next_ = construct->regions()[frame.turn++]->first();
  } else {
    leave();
  }
}

void Subgroup::leave() {
  const Frame& frame = frames_.back();
  const auto mark = [&](const Instr& value) {
    if (current_->registers[value.id()] == kUnset) return;
    const Words words = registers_of(value);
    for (int c = 0; c < value.type.components; ++c) {
      for (const int lane : Each(frame.undecided)) domain_.bounds(words[c])[lane].follow(outcome_.control);
    }
  };
  for (const Influence* influence : frame.influences) {
    for (const Instr* value : influence->values) mark(*value);
  }
  current_ = frame.code;
  if (frame.construct != nullptr && frame.construct->op == Op::kCall) {
    narrow_all_ = frame.caller_narrows;
    if (frame.undecided != 0) mark(*frame.construct);
  }
  next_ = frame.construct != nullptr ? frame.construct->next() : nullptr;
  domain_.active = frame.left;
  loosely_joined_ |= frame.is_loose;
  rejoin(frame.entered, frame.departures);
  arms_.resize(frame.first_arm);
  frames_.pop_back();
}

// Everything else that its branches read is defined outside the loop, or computed anew from this state.
bool Subgroup::repeats(Frame& loop) {
  const uint64_t iteration = loop.turn;
  Snapshot& snapshot = loop.snapshot;
  // Looking at every eighth iteration still finds each cycle, as a multiple of its length.
  if (iteration % 8 != 0) return false;
  const auto [entry, added] = workgroup_.steerings.try_emplace(loop.construct);
  if (added) entry->second = steering_of(*loop.construct);
  const Steering& steering = entry->second;
  std::vector<uint64_t> state = {steering.reads_memory ? memory_.fingerprint() : 0,
                                 static_cast<uint64_t>(domain_.active), static_cast<uint64_t>(domain_.active >> 64)};
  for (const Instr* phi : steering.phis) {
    const Words words = registers_of(*phi);
    for (int c = 0; c < phi->type.components; ++c) {
      for (const int lane : Each(domain_.active)) state.push_back(domain_.bits(words[c])[lane]);
    }
  }
  // Undefined values that are chosen anew each time are state too.
  if (state == snapshot.state) return settings_.choice < 2;
  if (std::has_single_bit(iteration)) snapshot = {iteration, std::move(state)};
  return false;
}

void Subgroup::rejoin(Lanes entered, int groups) {
  if (entered == launched_) {
    loosely_joined_ = false;
  } else if (groups > 1) {
    loosely_joined_ = true;
  }
}

void Subgroup::jump(const Instr& instr) {
  if (instr.op == Op::kDiscard) {
    discarded_ |= domain_.active;
  } else if (instr.op == Op::kUnreachable) {
    stop(Ending::kUndefinedBehaviour, cat("lane ", number_of(lowest(domain_.active)), " reaches `unreachable`"));
  } else if (instr.op == Op::kReturn) {
    return_value(instr);
  } else {
    Frame& frame = *std::ranges::find(frames_.rbegin(), frames_.rend(), instr.target(), &Frame::construct);
    const bool leaves = instr.op == Op::kBreak;
    feed_phis(leaves ? instr.target()->next() : instr.target()->regions()[0]->first(), instr);
    (leaves ? frame.left : frame.continued) |= domain_.active;
    ++(leaves ? frame.departures : frame.continuations);
  }
  domain_.active = 0;
}

// The lanes that jump do nothing more until they arrive, so their part of each phi can be written at once.
void Subgroup::feed_phis(const Instr* first, const Instr& edge) {
  size_t count = 0;
  for (const Instr* phi = first; is_phi(phi); phi = phi->next(), ++count) {
    const Operand& source = phi->incoming(&edge);
    if (sources_.size() <= count) sources_.resize(count + 1);
    sources_[count] = read(source);
    // One phi may read another, or its own components in another order.
    for (int c = 0; c < source.components && source.def->is_phi(); ++c)
      sources_[count][c] = domain_.copy(sources_[count][c]);
  }
  count = 0;
  for (const Instr* phi = first; is_phi(phi); phi = phi->next()) {
    const bool observed = settings_.observer != nullptr;
    define(*phi, {observed ? &phi->incoming(&edge) : nullptr, observed ? 1U : 0U}, sources_[count++]);
  }
}

void Subgroup::call(const Instr& instr) {
  const Function& callee = *instr.callee;
  if (!callee.has_body() && run_on_matrices(instr)) return;
  const std::span<const Words> arguments = read_sources(instr);
  if (!callee.has_body()) {
    const Answer answer = workgroup_.spellings[&callee].parts.empty() ? Answer::kOfBuiltin : Answer::kUnknown;
    return define(instr, instr.srcs(), call_unknown(domain_, instr, arguments, world_.inputs(), answer));
  }

  frames_.push_back({.construct = &instr,
                     .code = current_,
                     .entered = domain_.active,
                     .first_arm = arms_.size(),
                     .caller_narrows = narrow_all_});
  narrow_all_ = narrow_all_ || (callee.is_builtin && narrowing_of(instr) != Narrowing::kNone);
  current_ = &code_.at(&callee);
  for (size_t i = 0; i < arguments.size(); ++i) define(*callee.params()[i], instr.srcs().subspan(i, 1), arguments[i]);
  next_ = callee.body().first();
}

void Subgroup::return_value(const Instr& instr) {
  Frame& frame = *std::ranges::find_if(frames_.rbegin(), frames_.rend(), [](const Frame& each) {
    return each.construct == nullptr || each.construct->op == Op::kCall;
  });
  frame.left |= domain_.active;
  ++frame.departures;
  if (frame.construct == nullptr || instr.num_srcs() == 0) return;
  const Words value = read(instr.src(0));
  Code* callee = std::exchange(current_, frame.code);
  define(*frame.construct, instr.srcs(), value);
  current_ = callee;
}

void Subgroup::signal(const Instr& instr) {
  if (instr.op == Op::kDemote) {
    if ((domain_.active & ~discarded_) != 0) memory_.note_outside_influence();
    discarded_ |= domain_.active;
    demoted_ |= domain_.active;
    return;
  }
  if (instr.op == Op::kIsHelper) {
    const Word helper = domain_.constant(1, 0);
    for (const int lane : Each(domain_.active & discarded_)) domain_.bits(helper)[lane] = 1;
    return define(instr, {}, {helper});
  }
  const Ordering ordering = spell_out_ordering(shader_, instr);
  fence_.in_subgroup |= ordering.semantics;
  if (spans_workgroup(ordering.memory_scope)) fence_.in_workgroup |= ordering.semantics;
  memory_.note_outside_influence();
  const uint64_t kind =
      mix(mix(static_cast<uint64_t>(instr.op), instr.pattern), (instr.scope * 256) + instr.execution_scope);
  outcome_.barriers.resize(std::max<size_t>(outcome_.barriers.size(), number_of(kMaxLanes)));
  for (const int lane : Each(domain_.active & ~discarded_))
    outcome_.barriers[number_of(lane)] = mix(outcome_.barriers[number_of(lane)], kind);
  if (instr.op != Op::kBarrier) return;

  memory_.meet_in_subgroup(domain_, fence_);
  if (spans_workgroup(instr.execution_scope) && runs_in_groups(shader_.stage)) return wait_for_workgroup(instr);
  // What was released to the workgroup stays so until that meets.
  fence_.in_subgroup = fence_.in_workgroup;
}

void Subgroup::wait_for_workgroup(const Instr& instr) {
  if (shader_.vulkan_rules && domain_.active != launched_) {
    return stop(Ending::kUndefinedBehaviour,
                cat("a divergent barrier: lane ", number_of(lowest(domain_.active)), " waits there, and lane ",
                    number_of(lowest(launched_ & ~domain_.active)), " does not come"),
                true);
  }
  barrier_ = {&instr, 0, std::exchange(fence_, {})};
  for (const Frame& frame : frames_)
    barrier_.instance = mix(barrier_.instance, frame.construct != nullptr ? mix(frame.construct->id(), frame.turn) : 0);
}

}  // namespace lockstep::interp
