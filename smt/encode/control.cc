// Control flow: every arm runs under the condition that leads to it, and phis select by how the lane arrived.
#include <algorithm>

#include "smt/encode/encoder.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {

Encoder::Encoder(Terms& terms, Subject& subject, const EncodeOptions& options, const Pairing& pairing,
                 const Encoding* before)
    : terms_(terms),
      subject_(subject),
      options_(options),
      pairing_(pairing),
      before_(before),
      rules_(subject.shader, options.are_both_vulkan),
      out_(terms),
      lanes_(terms, out_.uniformity, options.sizes),
      context_(before == nullptr ? 1 : 2),
      first_term_(terms.size()) {
  if (before == nullptr) return;
  out_.uniformity = before->uniformity;
  out_.maybe_undefined = before->maybe_undefined;
  for (const UndefinedBehaviour& risk : before->undefined_behaviour) {
    if (risk.bounded) before_indices_.emplace(risk.bounded->index, &risk);
  }
}

Encoding Encoder::run() {
  survey_memory();
  lanes_.expands_remainders = options_.expands_remainders;
  lanes_.toward_zero = rules_.toward_zero();
  lanes_.is_alone = options_.is_any_vulkan && invocations() == 1;
  if (options_.is_any_vulkan && subject_.shader.stage == Stage::kFragment)
    out_.memory.write(helper_space(), starts_as_helper(), {}, kTrue);
  Frame frame{subject_.shader.entry()};
  run_function(frame);
  // What has not been emitted by now is lost.
  if (subject_.shader.stage == Stage::kGeometry) forget_outputs();
  gather(nullptr, false, 0);
  out_.discarded = lanes_.path;
  return std::move(out_);
}

std::vector<Term> Encoder::run_function(Frame& frame) {
  const auto functions = subject_.shader.functions();
  if (!subject_.narrowing.empty()) {
    const auto found = std::ranges::find(functions, &frame.function, &std::unique_ptr<Function>::get);
    frame.narrowing = subject_.narrowing[found - functions.begin()];
  }
  frame.values.resize(frame.function.id_bound(), {kNoTerm});
  Frame* const caller = std::exchange(frame_, &frame);
  for (const Instr* param : frame.function.params()) {
    for (int c = 0; c < param->type.components; ++c) {
      Term& argument = frame.values[param->id()][c];
      argument = relax(argument, param->type, narrowing(*param));
    }
  }
  const size_t first = jumps_.size();
  run_region(frame.function.body());
  frame_ = caller;
  return gather(&frame, false, first);
}

void Encoder::run_region(const Region& region) {
  for (const Instr& instr : region) {
    if (lanes_.path == kFalse) return;
    terms_.budget().tick();
    switch (instr.info().op_class) {
      case OpClass::kAlu:
      case OpClass::kVector:
        run_alu(instr);
        break;
      case OpClass::kLane:
      case OpClass::kSubgroup:
      case OpClass::kDerivative:
        run_across_lanes(instr);
        break;
      case OpClass::kMemory:
        run_access(instr);
        break;
      case OpClass::kTexture:
        run_texture(instr);
        break;
      case OpClass::kSignal:
        run_signal(instr);
        break;
      case OpClass::kPipeline:
        run_pipeline(instr);
        break;
      case OpClass::kCall:
        run_call(instr);
        break;
      case OpClass::kConstruct:
        run_construct(instr);
        break;
      case OpClass::kJump:
        run_jump(instr);
        break;
      case OpClass::kLeaf:
      case OpClass::kPhi:
        break;
    }
  }
}

// Whether the tests on the way here contradict each other, of those that leave nothing to choose.
bool Encoder::is_dead() {
  return subject_.is_impossible(Rewriter(terms_, [&](Rewriter& self, Term term) {
    const Node node = terms_[term];
    if (node.is_firm() || node.form != Form::kDecision) return node.is_firm() ? term : kTrue;
    const Term then = self(node.then());
    return terms_[node.condition()].is_firm() ? terms_.ite(node.condition(), then, self(node.otherwise()))
                                              : terms_.any(then, self(node.otherwise()));
  })(lanes_.path));
}

void Encoder::run_construct(const Instr& construct) {
  if (options_.skips_dead_loops && construct.op == Op::kLoop && is_dead()) {
    lanes_.path = kFalse;
    return;
  }
  const Mark start = mark();
  if (construct.op == Op::kLoop) {
    run_loop(construct);
  } else {
    run_arms(construct);
  }
  const std::vector<Term> scalars = gather(&construct, false, start.jumps);
  if (lanes_.path == kFalse) return;
  assign(construct.exit_phis(), scalars);
  // Lanes that were lost to undefined behaviour, to an obligation or by being cut short do not matter; all others are
  // here unless they jumped past.
  if (jumps_.size() == start.jumps) lanes_.path = start.path;
}

// Where a branch goes by an undefined value itself, which SPIR-V makes undefined behaviour. A comparison of one may
// still have a single result, so that is left to be merely an undefined choice of arm.
Term Encoder::where_undefined(Term selector) {
  const auto outright = [&](Term term) {
    const Node node = terms_[term];
    if (node.form != Form::kCall) return node.form == Form::kChoice ? kTrue : kFalse;
    // What a loop has carried is an unknown, and so is whether it is still undefined.
    const Symbol& symbol = terms_.symbol(term);
    if (symbol.space != kLocalContents && !out_.maybe_undefined.contains(term)) return kFalse;
    return terms_.call({symbol.name + ".undefined", symbol.role, symbol.space, symbol.loop}, 1, node.args);
  };
  return Rewriter(terms_, [&](Rewriter& self, Term term) {
    const Node node = terms_[term];
    if (!node.branches()) return outright(term);
    const Term first = self(node.then());
    const Term of_arms = terms_.ite(node.condition(), first, self(node.otherwise()));
    const Term of_atom = node.form == Form::kDecision ? outright(node.condition()) : kFalse;
    if (of_atom == kFalse) return of_arms;
    return terms_.any(of_arms, terms_.both(of_atom, terms_.negate(terms_.equal(node.then(), node.otherwise()))));
  })(selector);
}

// The condition of a branch that any condition suits, as long as it is defined and, if need be, uniform.
Term Encoder::choose_freely(const LoopHints::FreeBranch& branch, Term selector) {
  if (branch.hands_over) {
    const auto chosen = pairing_.goes_on.find(loop_);
    const Term unknown = state_symbol(terms_, loop_, "goes_on", kBool, Symbol::Role::kState);
    out_.uniformity.set_state(unknown, true);
    if (chosen == pairing_.goes_on.end()) return unknown;
    selector = chosen->second;
  }
  const bool suits = !terms_[selector].has(kHasChoice) && where_undefined(selector) == kFalse &&
                     (branch.together == Together::kNone || out_.uniformity.count_on(selector)) &&
                     (branch.together != Together::kWorkgroup || out_.uniformity.holds_in_workgroup(selector));
  return suits ? selector : kFalse;
}

void Encoder::run_arms(const Instr& construct) {
  Term selector = construct.num_srcs() == 0 ? kTrue : read(construct.src(0))[0].id;
  if (const auto free = subject_.hints.free_branches.find(&construct); free != subject_.hints.free_branches.end())
    selector = choose_freely(free->second, selector);
  if (subject_.shader.vulkan_rules) add_undefined_behaviour(where_undefined(selector), construct);
  if (construct.op == Op::kIf && selector <= kTrue) ++decided_exits_;
  Term remaining = lanes_.path;
  std::vector<Region*> arms(construct.regions().begin(), construct.regions().end());
  if (construct.op == Op::kIf && terms_.is_negative(selector)) {
    // Loops and effects are paired in order, which inverting a branch should not change.
    std::swap(arms[0], arms[1]);
    selector = terms_.negate(selector);
  }
  for (const Region* arm : arms) {
    Term chosen = construct.op == Op::kSwitch ? kFalse : selector;
    for (const uint64_t value : arm->cases) {
      chosen = terms_.any(chosen, terms_.equal(selector, terms_.constant(terms_.width(selector), value)));
    }
    if (arm == arms.back()) chosen = kTrue;
    lanes_.path = terms_.both(remaining, chosen);
    remaining = terms_.both(remaining, terms_.negate(chosen));
    run_region(*arm);
  }
}

void Encoder::run_jump(const Instr& jump) {
  Jump taken{.target = jump.target(), .continues = jump.op == Op::kContinue, .when = lanes_.path};
  if (jump.target() != nullptr) taken.scalars = incoming(jump.fed_phis(), &jump);
  if (jump.op == Op::kReturn) {
    taken.target = frame_;
    if (jump.num_srcs() != 0) {
      const Words result = read(jump.src(0));
      for (int c = 0; c < jump.src(0).components; ++c) taken.scalars.push_back(result[c].id);
    }
  }
  if (jump.op == Op::kUnreachable) {
    add_undefined_behaviour(kTrue, jump);
  } else if (subject_.hints.untaken.contains(&jump)) {
    out_.obligations.push_back({lanes_.path, loop_, out_.facts.size()});
  } else {
    jumps_.push_back(std::move(taken));
  }
  lanes_.path = kFalse;
}

void Encoder::run_call(const Instr& call) {
  const Function& callee = *call.callee;
  const std::vector<Words> arguments = read_sources(call);
  Frame frame{callee, {}, frame_->all_relaxed || (callee.is_builtin && narrowing(call) != Narrowing::kNone)};
  frame.values.resize(callee.id_bound(), {kNoTerm});
  std::vector<Term> flat;
  std::string signature = callee.name;
  for (size_t i = 0; i < arguments.size(); ++i) {
    signature += cat(':', to_string(call.src(i).type()));
    for (int c = 0; c < call.src(i).components; ++c)
      flat.push_back(frame.values[callee.params()[i]->id()][c] = arguments[i][c].id);
  }
  std::vector<Term> result;
  if (callee.has_body()) {
    const Mark start = mark();
    const uint64_t outer = std::exchange(context_, mix(context_, call.id()));
    result = run_function(frame);
    context_ = outer;
    if (lanes_.path == kFalse) return;
    if (jumps_.size() == start.jumps) lanes_.path = start.path;
  } else {
    for (int c = 0; c < call.type.components; ++c) {
      result.push_back(
          terms_.call({cat("builtin.", signature, '.', to_string(call.type), '.', c)}, call.type.bits, flat));
      terms_.set_type(result.back(), call.type.scalar());
    }
  }
  for (size_t c = 0; c < result.size(); ++c)
    frame_->values[call.id()][c] = relax(result[c], call.type, narrowing(call));
}

std::vector<Term> Encoder::gather(const void* target, bool continues, size_t first) {
  const auto arrived =
      std::stable_partition(jumps_.begin() + static_cast<ptrdiff_t>(first), jumps_.end(),
                            [&](const Jump& jump) { return jump.target != target || jump.continues != continues; });
  lanes_.path = kFalse;
  for (auto jump = arrived; jump != jumps_.end(); ++jump) lanes_.path = terms_.any(lanes_.path, jump->when);
  std::vector<Term> scalars;
  for (auto jump = jumps_.end(); jump != arrived;) {
    --jump;
    if (jump + 1 == jumps_.end()) scalars = jump->scalars;
    const Term came_this_way = scalars.empty() ? kTrue : terms_.restrict(jump->when, lanes_.path);
    for (size_t i = 0; i < scalars.size(); ++i) scalars[i] = terms_.ite(came_this_way, jump->scalars[i], scalars[i]);
  }
  jumps_.erase(arrived, jumps_.end());
  return scalars;
}

std::vector<Term> Encoder::incoming(std::span<Instr* const> phis, const Instr* edge) {
  std::vector<Term> scalars;
  for (const Instr* phi : phis) {
    const Words words = read(phi->incoming(edge));
    for (int c = 0; c < phi->type.components; ++c) scalars.push_back(relax(words[c].id, phi->type, narrowing(*phi)));
  }
  return scalars;
}

void Encoder::assign(std::span<Instr* const> phis, std::span<const Term> scalars) {
  size_t next = 0;
  for (const Instr* phi : phis) {
    for (int c = 0; c < phi->type.components; ++c)
      out_.origins.try_emplace(frame_->values[phi->id()][c] = scalars[next++], phi);
  }
}

void Encoder::add_undefined_behaviour(Term condition, const Instr& instr) {
  const Term happens = terms_.both(lanes_.path, condition);
  if (happens == kFalse) return;
  out_.undefined_behaviour.push_back({happens, loop_, instr.location, std::nullopt, std::nullopt, out_.facts.size()});
  add_fact(terms_.negate(happens));
}

void Encoder::add_fact(Term fact) {
  if (fact != kTrue && (out_.facts.empty() || out_.facts.back() != fact)) out_.facts.push_back(fact);
}

}  // namespace lockstep::smt
