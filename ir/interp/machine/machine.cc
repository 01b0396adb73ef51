#include "ir/interp/machine/machine.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/interp/machine/opaque.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// Loops shorter than this are not watched for repeating themselves.
constexpr uint64_t kFirstSnapshot = 64;

bool is_phi(const Instr* instr) { return instr != nullptr && instr->is_phi(); }

}  // namespace

uint64_t invocations_of(const Shader& shader) {
  if (shader.stage != Stage::kCompute) return kMaxLanes;
  uint64_t count = 1;
  for (const uint32_t size : shader.workgroup_size) count *= std::clamp(size, 1U, 1U << 16);
  return count;
}

Machine::Machine(const Shader& shader, World& world, const Target& target)
    : shader_(shader), world_(world), target_(target), memory_(world, domain_, outcome_.stop) {
  accesses_.reserve(shader.entry().id_bound() / 2);
  for (const auto& function : shader.functions()) {
    const std::vector<uint32_t> unset(function->id_bound(), kUnset);
    code_.try_emplace(function.get(), code_.size(), unset, unset);
  }
}

const Outcome& Machine::run(const RunSettings& settings) {
  const Inputs& inputs = world_.inputs();
  settings_ = settings;
  outcome_ = {};
  tracker_ = {settings.allowed.value_or(AllowedChoices{})};
  launched_ = to_lanes(inputs.active) & first_lanes(inputs.subgroup_size);
  domain_.reset(inputs.subgroup_size, launched_, settings.allowed ? &tracker_ : nullptr, settings.choice);
  memory_.reset(invocations_of(shader_) > static_cast<uint64_t>(std::popcount(launched_)));
  for (auto& [function, code] : code_) std::ranges::fill(code.registers, kUnset);
  narrow_all_ = loosely_joined_ = false;

  Frame frame{nullptr, nullptr};
  frame_ = &frame;
  current_ = &code_.at(&shader_.entry());
  run_region(shader_.entry().body(), launched_);
  frame_ = nullptr;
  outcome_.near_tie = tracker_.near_tie;
  if (!world_.broken_assumption().empty()) outcome_.stop = {Ending::kBrokenAssumption, world_.broken_assumption()};
  return outcome_;
}

void Machine::stop(Ending ending, std::string reason) {
  if (!stopped()) outcome_.stop = {ending, std::move(reason)};
}

Words Machine::registers_of(const Instr& instr) {
  uint32_t& first = current_->registers[instr.id()];
  const bool fresh = first == kUnset;
  if (fresh) first = domain_.add_lasting(instr.type.components);
  Words words;
  for (int c = 0; c < instr.type.components; ++c) {
    words[c] = {&domain_, first + (c * LaneDomain::kNextWord), instr.type.bits};
    if (!fresh || (instr.op != Op::kConst && instr.op != Op::kUndef)) continue;
    domain_.fill(words[c], instr.bits[c]);
    if (instr.op == Op::kUndef) domain_.make_undefined(words[c], launched_);
  }
  return words;
}

std::span<const Words> Machine::read_sources(const Instr& instr) {
  if (sources_.size() < instr.num_srcs()) sources_.resize(instr.num_srcs());
  for (size_t i = 0; i < instr.num_srcs(); ++i) sources_[i] = read(instr.src(i));
  return {sources_.data(), instr.num_srcs()};
}

void Machine::define(const Instr& instr, std::span<const Operand> sources, Words value) {
  if (settings_.allowed) {
    value = narrowed(value, instr.type, narrowing_of(instr));
    for (int c = 0; c < instr.type.components && !outcome_.touched; ++c) {
      for (const int lane : Each(domain_.active))
        outcome_.touched |= domain_.bounds(value[c])[lane].level != Level::kFirm;
    }
  }
  if (settings_.observer != nullptr) settings_.observer->on_value(domain_, instr, sources, value);
  const Words registers = registers_of(instr);
  for (int c = 0; c < instr.type.components; ++c) domain_.assign(registers[c], value[c]);
}

Narrowing Machine::narrowing_of(const Instr& instr) const {
  if (settings_.narrowing == nullptr) return Narrowing::kNone;
  const NarrowingMap& map = *settings_.narrowing;
  const bool listed = current_->index < map.size() && instr.id() < map[current_->index].size();
  const Narrowing own = listed ? map[current_->index][instr.id()] : Narrowing::kNone;
  return own == Narrowing::kNone && narrow_all_ && !instr.info().has(kHighp) ? Narrowing::kSigned : own;
}

Words Machine::narrowed(Words value, Type type, Narrowing narrowing) {
  if (narrowing == Narrowing::kNone || type.bits != 32) return value;
  for (int c = 0; c < type.components; ++c) {
    value[c] = domain_.copy(value[c]);
    for (const int lane : Each(domain_.active)) {
      LaneValue scalar = domain_.get(value[c], lane);
      Tracker::narrow(scalar, type.is_float(), narrowing);
      domain_.set(value[c], lane, scalar);
    }
  }
  return value;
}

// Notes that `value` picks a branch or an address.
void Machine::steer_by(Word value) {
  if ((domain_.undefined(value) & domain_.active) != 0) {
    outcome_.followed_undefined = true;
    if (!settings_.follow_undefined)
      stop(Ending::kUndefinedControl, "a branch or an index depends on an undefined value");
  }
  if (!settings_.allowed) return;
  for (const int lane : Each(domain_.active)) outcome_.control.follow_bits(domain_.bounds(value)[lane]);
}

void Machine::run_region(const Region& region, Lanes lanes) {
  domain_.active = lanes;
  for (const Instr* instr = region.first(); instr != nullptr && domain_.active != 0 && !stopped();
       instr = instr->next()) {
    if (++outcome_.steps > settings_.fuel) {
      stop(Ending::kOutOfFuel, cat("still running after ", settings_.fuel, " instructions"));
    } else if (!instr->is_phi()) {
      execute(*instr);
    }
    if (stopped() && outcome_.stopped_at == nullptr) outcome_.stopped_at = instr;
  }
}

void Machine::execute(const Instr& instr) {
  domain_.drop_temporaries();
  domain_.permissions = permissions_of(instr);
  switch (instr.info().op_class) {
    case OpClass::kMemory:
      return access_memory(instr);
    case OpClass::kCall:
      return call(instr);
    case OpClass::kSignal:
      return signal(instr);
    case OpClass::kConstruct:
      return run_construct(instr);
    case OpClass::kJump:
      return jump(instr);
    default:
      return compute(instr);
  }
}

void Machine::compute(const Instr& instr) {
  const std::span<const Words> sources = read_sources(instr);
  const OpInfo& op = instr.info();
  if (settings_.allowed && op.op_class != OpClass::kTexture) {
    const Narrowing narrowing = op.has(kLowResult) ? Narrowing::kNone : narrowing_of(instr);
    if (narrowing != Narrowing::kNone || (instr.op == Op::kF2fmp && tracker_.allowed.precision))
      domain_.permissions |= kMayNarrow;
    for (size_t i = 0; i < sources.size() && narrowing != Narrowing::kNone; ++i)
      sources_[i] = narrowed(sources[i], instr.src(i).type(), op.has(kUnsignedOp) ? Narrowing::kUnsigned : narrowing);
  }
  Words result;
  if (op.op_class == OpClass::kAlu || op.op_class == OpClass::kVector) {
    result = evaluate_alu(instr, sources);
  } else if (op.op_class == OpClass::kTexture) {
    const auto binding = [&](const Variable* variable) {
      const Interface& interface = world_.interface();
      return variable != nullptr ? interface.space(interface.space_of(shader_, *variable)).hash : 0;
    };
    result =
        sample_texture(domain_, instr, sources, mix(binding(instr.variable), binding(instr.sampler)), target_, world_);
    for (int c = 0; c < instr.type.components; ++c) result[c] = apply_clamp(instr.clamp, result[c]);
  } else {
    result = evaluate_across_lanes(domain_, instr, sources);
  }
  if (settings_.allowed) add_open_choices(instr, result);
  define(instr, instr.srcs(), result);
}

// What SPIR-V leaves open about a whole instruction, and no primitive can see.
void Machine::add_open_choices(const Instr& instr, Words& result) {
  // It does not say whether helper lanes take part in subgroup operations either.
  const bool unsure_lanes = tracker_.allowed.reconvergence && instr.is(OpClass::kSubgroup) &&
                            (loosely_joined_ || (outcome_.discarded & domain_.active) != 0);
  if (!unsure_lanes && instr.op != Op::kFsign) return;
  for (int c = 0; c < instr.type.components; ++c) {
    result[c] = domain_.copy(result[c]);
    for (const int lane : Each(domain_.active)) {
      ErrorBound& bound = domain_.bounds(result[c])[lane];
      if (unsure_lanes) {
        bound.raise(Level::kAnything, Choice::kReconvergence);
      } else if (domain_.bits(result[c])[lane] == sign_bit(instr.type.bits)) {
        bound.any_sign = true;
        bound.raise(Level::kTouched, Choice::kUnspecified);
      }
    }
  }
}

void Machine::run_construct(const Instr& construct) {
  const Lanes entered = domain_.active;
  Frame frame{&construct, frame_};
  frame_ = &frame;
  if (construct.op == Op::kIf) {
    const Word condition = read(construct.src(0))[0];
    steer_by(condition);
    const Lanes taken = domain_.lanes_where(condition);
    const bool was_loose = loosely_joined_;
    run_region(*construct.regions()[0], taken);
    const bool first_arm_loose = std::exchange(loosely_joined_, was_loose);
    run_region(*construct.regions()[1], entered & ~taken);
    loosely_joined_ |= first_arm_loose;
  } else if (construct.op == Op::kSwitch) {
    run_switch(construct);
  } else if (construct.op == Op::kLoop) {
    run_loop(construct, frame);
  } else {
    run_region(*construct.regions()[0], entered);
  }
  frame_ = frame.outer;
  domain_.active = frame.left;
  rejoin(entered, frame.departures);
}

void Machine::run_switch(const Instr& construct) {
  const Word selector = read(construct.src(0))[0];
  steer_by(selector);
  const std::span<Region* const> regions = construct.regions();
  std::array<uint64_t, kMaxLanes> values{};
  Lanes waiting = domain_.active;
  for (const int lane : Each(waiting)) values[lane] = domain_.bits(selector)[lane];
  for (const Region* region : regions) {
    Lanes taken = 0;
    for (const int lane : Each(waiting)) {
      if (region != regions.back() && !std::ranges::contains(region->cases, values[lane])) continue;
      // Lanes that reach one case by different values need not run it together.
      if (taken != 0 && values[lane] != values[lowest(taken)]) loosely_joined_ = true;
      taken |= only(lane);
    }
    waiting &= ~taken;
    run_region(*region, taken);
  }
}

void Machine::run_loop(const Instr& loop, Frame& frame) {
  const Region& body = *loop.regions()[0];
  const Lanes entered = domain_.active;
  feed_phis(body.first(), loop);
  Snapshot snapshot;
  for (uint64_t iteration = 1; domain_.active != 0 && !stopped(); ++iteration) {
    if (iteration >= kFirstSnapshot && repeats(loop, iteration, snapshot)) {
      stop(Ending::kNeverEnds, cat("a loop repeats its state every ", iteration - snapshot.iteration, " iterations"));
      return;
    }
    frame.continued = 0;
    frame.continuations = 0;
    run_region(body, domain_.active);
    domain_.active = frame.continued;
    rejoin(entered, frame.continuations);
  }
}

// Everything else that an iteration reads is defined outside the loop, or computed anew from this state.
bool Machine::repeats(const Instr& loop, uint64_t iteration, Snapshot& snapshot) {
  // Looking at every eighth iteration still finds each cycle, as a multiple of its length.
  if (iteration % 8 != 0) return false;
  std::vector<uint64_t> state = {memory_.fingerprint(), static_cast<uint64_t>(domain_.active),
                                 static_cast<uint64_t>(domain_.active >> 64)};
  for (const Instr* phi = loop.regions()[0]->first(); is_phi(phi); phi = phi->next()) {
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

void Machine::rejoin(Lanes entered, int groups) {
  if (entered == launched_) {
    loosely_joined_ = false;
  } else if (groups > 1) {
    loosely_joined_ = true;
  }
}

void Machine::jump(const Instr& instr) {
  Frame* frame = frame_;
  if (instr.op == Op::kDiscard) {
    outcome_.discarded |= domain_.active;
  } else if (instr.op == Op::kUnreachable) {
    stop(Ending::kUndefinedBehaviour, cat("lane ", lowest(domain_.active), " reaches `unreachable`"));
  } else if (instr.op == Op::kReturn) {
    return_value(instr);
  } else {
    while (frame->construct != instr.target()) frame = frame->outer;
    const bool leaves = instr.op == Op::kBreak;
    feed_phis(leaves ? instr.target()->next() : instr.target()->regions()[0]->first(), instr);
    (leaves ? frame->left : frame->continued) |= domain_.active;
    ++(leaves ? frame->departures : frame->continuations);
  }
  domain_.active = 0;
}

// The lanes that jump do nothing more until they arrive, so their part of each phi can be written at once.
void Machine::feed_phis(const Instr* first, const Instr& edge) {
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

void Machine::call(const Instr& instr) {
  const Function& callee = *instr.callee;
  const std::span<const Words> arguments = read_sources(instr);
  if (!callee.has_body()) return define(instr, instr.srcs(), call_unknown(domain_, instr, arguments, world_.inputs()));

  const Lanes entered = domain_.active;
  const bool narrows = callee.is_builtin && narrowing_of(instr) != Narrowing::kNone;
  const bool caller_narrows = std::exchange(narrow_all_, narrow_all_ || narrows);
  Code* caller = std::exchange(current_, &code_.at(&callee));
  for (size_t i = 0; i < arguments.size(); ++i) define(*callee.params()[i], instr.srcs().subspan(i, 1), arguments[i]);
  Frame frame{&instr, frame_};
  frame_ = &frame;
  run_region(callee.body(), entered);
  frame_ = frame.outer;
  current_ = caller;
  narrow_all_ = caller_narrows;
  domain_.active = frame.left;
  rejoin(entered, frame.departures);
}

void Machine::return_value(const Instr& instr) {
  Frame* frame = frame_;
  while (frame->construct != nullptr && frame->construct->op != Op::kCall) frame = frame->outer;
  frame->left |= domain_.active;
  ++frame->departures;
  if (frame->construct == nullptr || instr.num_srcs() == 0) return;
  const Words value = read(instr.src(0));
  Code* callee = std::exchange(current_, &code_.at(&frame->construct->region()->function()));
  define(*frame->construct, instr.srcs(), value);
  current_ = callee;
}

void Machine::signal(const Instr& instr) {
  if (instr.op == Op::kDemote) {
    if ((domain_.active & ~outcome_.discarded) != 0) memory_.note_outside_influence();
    outcome_.discarded |= domain_.active;
  } else if (instr.op == Op::kIsHelper) {
    const Word helper = domain_.constant(1, 0);
    for (const int lane : Each(domain_.active & outcome_.discarded)) domain_.bits(helper)[lane] = 1;
    define(instr, {}, {helper});
  } else {
    memory_.barrier(instr.pattern, instr.op == Op::kBarrier);
    memory_.note_outside_influence();
    const uint64_t kind =
        mix(mix(static_cast<uint64_t>(instr.op), instr.pattern), (instr.scope * 256) + instr.execution_scope);
    outcome_.barriers.resize(kMaxLanes);
    for (const int lane : Each(domain_.active & ~outcome_.discarded))
      outcome_.barriers[lane] = mix(outcome_.barriers[lane], kind);
  }
}

}  // namespace lockstep::interp
