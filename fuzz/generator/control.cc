// Branches, switches, loops and calls. Every loop counts to a small bound, and every construct has a way out.
#include <algorithm>

#include "fuzz/generator/idioms.h"
#include "ir/builtins/builtins.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

void write_construct(Writer& w, Op op) {
  if (!w.may_nest()) return write_arithmetic(w);
  Flow flow{.feed = [&](Type type) { return w.expression(type, w.chance(35) ? 1 : 0, w.any_value()); }};
  for (uint32_t count = w.random.below(3); count > 0; --count) flow.phis.push_back(w.type());
  flow.inside = [&] { w.statements(1); };
  w.construct(op, flow);
}

Function& define_function(Writer& w, bool builtin) {
  if (Function* known =
          builtin && w.chance(50) ? define_builtin(w.shader, w.random.pick(builtin_names()), w.type('s')) : nullptr)
    return *known;
  Function& function = w.shader.add_function(cat(builtin ? "builtin" : "helper", w.shader.functions().size()));
  function.is_builtin = builtin;
  const Type type = w.type(builtin && w.chance(80) ? 's' : 't');
  if (builtin || w.chance(85)) function.return_type = type;
  if (!function.return_type.is_void() && (!builtin || w.chance(15)))
    function.return_precision = w.variable_precision(type);
  for (uint32_t count = (builtin ? 1 : 0) + w.random.below(3); count > 0; --count) {
    const Type param = w.chance(70) ? type : w.type(builtin && w.chance(50) ? 'u' : 't');
    function.add_param(param, builtin ? Precision::kNone : w.variable_precision(param));
  }
  if (builtin && w.chance(15)) return function;

  Writer inner(w.shader, w.mix, w.random, function.body());
  if (builtin) {
    const MakeValue param = [&](Type wanted) { return inner.find(wanted, kPublic).value_or(inner.constant(wanted)); };
    const auto result = [&](Type wanted) -> Operand {
      const Operand value = inner.expression(wanted, 2, param);
      if (w.chance(75)) return value;
      Variable* own =
          inner.declare({.name = "own", .type = DataType::of(wanted), .precision = w.variable_precision(wanted)});
      inner.b.store(own, {}, value);
      return inner.b.load(own);
    };
    if (w.chance(20)) {
      Instr* branch = inner.b.make_if(inner.expression(kBool, 1, param));
      Builder(*branch->regions()[1]).break_to(branch);
      inner.b.move_to(*branch->regions()[0]);
      inner.b.emit({.op = Op::kReturn}, {result(type)});
      inner.b.move_to(function.body());
    }
    inner.b.emit({.op = Op::kReturn}, {result(type)});
    return function;
  }
  inner.budget = 3;
  inner.statements(3);
  std::vector<Operand> result;
  if (!function.return_type.is_void())
    result.push_back(inner.expression(type, w.sometimes(w.mix.rare_forms) ? 0 : 1, inner.any_value()));
  inner.observe_unused(result);
  inner.b.emit({.op = Op::kReturn}, result);
  return function;
}

}  // namespace

void Writer::statements(int count) {
  if (depth_ > 5) return;
  ++depth_;
  for (; count > 0 && budget > 0; --count) {
    --budget;
    random.pick(mix.idioms)(*this);
  }
  --depth_;
}

// Ends the region at the cursor.
void Writer::jump(Op op, size_t frame) {
  Instr* target = frames_[frame].construct;
  const std::vector<Instr*> phis = op == Op::kBreak ? target->exit_phis() : target->header_phis();
  std::vector<Operand> values;
  for (const Instr* phi : phis) {
    values.push_back(op == Op::kContinue && values.empty() ? frames_[frame].next_count
                                                           : frames_[frame].flow->feed(phi->type));
  }
  observe_unused(values);
  Instr* edge = op == Op::kBreak ? b.break_to(target) : b.continue_to(target);
  for (size_t i = 0; i < phis.size(); ++i) phis[i]->add_incoming(edge, values[i]);
  if (op == Op::kContinue) return;
  std::optional<std::vector<Entry>>& common = frames_[frame].exit_scope;
  if (!common) common = scope_;
  common->erase(std::ranges::mismatch(*common, scope_).in1, common->end());
}

void Writer::jump_away() {
  std::vector<size_t> targets;
  for (size_t i = 0; i < frames_.size(); ++i) {
    const bool is_loop = frames_[i].construct->op == Op::kLoop;
    if (mix.portable && is_loop) targets.clear();
    if (is_loop || !mix.portable) targets.insert(targets.end(), is_loop ? 4 : 1, i);
  }
  if (!targets.empty() && chance(88)) {
    const size_t frame = random.pick(targets);
    return jump(frames_[frame].construct->op == Op::kLoop && chance(50) ? Op::kContinue : Op::kBreak, frame);
  }
  const bool discards = shader.stage == Stage::kFragment && chance(40);
  std::vector<Operand> result;
  if (!discards && !b.function().return_type.is_void()) result.push_back(value(b.function().return_type));
  observe_unused(result);
  b.emit({.op = discards ? Op::kDiscard : Op::kReturn}, result);
}

void Writer::leave_if(const Operand& condition, const std::function<void()>& leave) {
  Region& region = b.region();
  Instr* const before = std::exchange(before_, nullptr);
  const std::vector<Entry> scope = scope_;
  Instr* branch = b.make_if(condition);
  Builder(*branch->regions()[1]).break_to(branch);
  b.move_to(*branch->regions()[0]);
  leave();
  scope_ = scope;
  b.move_to(region, before_ = before);
}

void Writer::fill_region(Region& region, bool may_leave) {
  const size_t frame = frames_.size() - 1;
  const std::vector<Entry> scope = scope_;
  b.move_to(region);
  if (chance(70)) frames_[frame].flow->inside();
  if (chance(region.construct()->op == Op::kBlock ? 80 : mix.jumps / 4)) leave_if(condition(), [&] { jump_away(); });
  if (chance(30)) frames_[frame].flow->inside();
  if (may_leave && chance(mix.jumps / 2)) {
    jump_away();
  } else {
    jump(Op::kBreak, frame);
  }
  scope_ = scope;
}

Operand Writer::trip_count() {
  if (chance(30)) return b.i32(1 + random.below(4));
  const Operand raw = chance(mix.uniform_conditions) ? uniform(kI32) : chance(30) ? lane_index() : value(kI32);
  if (raw.def->op == Op::kUndef) return b.i32(2);
  return guard(b.iand(raw, b.i32(chance(80) ? 3 : chance(75) ? 7 : 63)));
}

void Writer::fill_loop(Instr* loop, const Operand& bound, const std::vector<Operand>& initial) {
  const size_t frame = frames_.size() - 1;
  const Flow& flow = *frames_[frame].flow;
  b.move_to(*loop->regions()[0]);
  Instr* count = add(guard(b.header_phi(loop, kI32)), kLooksUniform);
  count->add_incoming(loop, b.i32(0));
  for (const Operand& start : initial) add(b.header_phi(loop, start.type()), flow.owner)->add_incoming(loop, start);
  frames_[frame].next_count = guard(b.iadd(count, b.i32(1)));
  const auto test = [&] { leave_if(guard(b.op(Op::kUge, {count, bound})), [&] { jump(Op::kBreak, frame); }); };
  const bool tests_first = chance(55);
  if (tests_first) test();
  flow.inside();
  if (!tests_first) test();
  while (chance(mix.jumps)) {
    leave_if(condition(), [&] { jump_away(); });
    if (chance(50)) flow.inside();
  }
  jump(Op::kContinue, frame);
}

Instr* Writer::make_switch(const Flow& flow) {
  const Type type = mix.portable || flow.condition ? kI32 : scalar_type('i');
  const Operand raw = flow.condition ? *flow.condition : chance(mix.uniform_conditions) ? uniform(type) : value(type);
  Instr* construct = b.make_switch(chance(75) ? b.iand(raw, b.integer(type, 3)) : raw);
  uint64_t next = random.below(2);
  for (uint32_t count = 1 + random.below(2); count > 0; --count) {
    Region* region = b.function().add_region(construct);
    do {
      region->cases.push_back(next++);
    } while (region->cases.size() < 3 && chance(25));
  }
  b.function().add_region(construct);
  return construct;
}

void Writer::construct(Op op, const Flow& flow) {
  Operand bound;
  std::vector<Operand> initial;
  if (op == Op::kLoop) {
    bound = trip_count();
    for (const Type type : flow.phis) initial.push_back(flow.feed(type));
  }
  Instr* instr = op == Op::kIf       ? decorate(b.make_if(flow.condition ? *flow.condition : condition()))
                 : op == Op::kSwitch ? make_switch(flow)
                 : op == Op::kLoop   ? b.make_loop()
                                     : b.make_block();
  if (op != Op::kLoop || chance(55)) {
    for (const Type type : flow.phis) decorate(b.exit_phi(instr, type));
  }
  Region& region = b.region();
  Instr* const before = std::exchange(before_, nullptr);
  frames_.push_back({instr, &flow});
  if (op == Op::kLoop) {
    fill_loop(instr, bound, initial);
  } else {
    const Region* stays = random.pick(instr->regions());
    for (Region* inner : instr->regions()) fill_region(*inner, inner != stays);
  }
  scope_ = std::move(*frames_.back().exit_scope);
  frames_.pop_back();
  b.move_to(region, before_ = before);
  for (Instr* phi : instr->exit_phis()) add(phi, flow.owner);
}

Operand weave(Writer& w, const Web& web, int depth) {
  if (depth == 0 || !w.may_nest()) {
    const Operand leaf = web.leaf(web.type);
    if (leaf.def->region() != nullptr && leaf.def->uses().empty()) w.add(leaf.def, web.owner);
    return leaf;
  }
  Flow flow{.phis = std::vector(w.chance(15) ? 2 : 1, web.type), .owner = web.owner};
  flow.feed = [&](Type type) {
    const std::optional<Operand> earlier = w.chance(40) ? w.find(type, web.owner) : std::nullopt;
    return earlier ? *earlier : weave(w, web, w.chance(25) ? depth - 1 : 0);
  };
  flow.inside = [&] {
    if (const std::optional<Operand> node = w.chance(45) ? w.find(web.type, web.owner) : std::nullopt) web.use(*node);
    if (w.chance(15)) w.statements(1);
  };
  if (w.chance(55)) weave(w, web, w.chance(35) ? depth - 1 : 0);
  w.construct(w.one_of({Op::kIf, Op::kIf, Op::kIf, Op::kIf, Op::kLoop, Op::kLoop, Op::kLoop, Op::kSwitch}), flow);
  const std::optional<Operand> result = w.find(web.type, web.owner);
  return result ? *result : weave(w, web, 0);
}

Instr* call(Writer& w, bool builtin) {
  // A function calls only later ones, so nothing is recursive. Those that are still being written are earlier.
  std::vector<Function*> later;
  bool seen = false;
  for (const auto& function : w.shader.functions()) {
    const bool is_instruction = function->name.contains('(');
    if (seen && function->is_builtin == builtin && !is_instruction) later.push_back(function.get());
    seen |= function.get() == &w.b.function();
  }
  const bool may_define = w.shader.functions().size() < 5;
  if (later.empty() && !may_define) return w.alu(w.type(), w.any_value());
  Function& callee =
      may_define && (later.empty() || w.chance(40)) ? define_function(w, builtin) : *w.random.pick(later);
  std::vector<Operand> arguments;
  for (const Instr* param : callee.params()) arguments.push_back(w.value(param->type));
  return w.decorate(w.b.call(&callee, arguments));
}

void write_branch(Writer& w) { write_construct(w, Op::kIf); }
void write_switch(Writer& w) { write_construct(w, Op::kSwitch); }
void write_loop(Writer& w) { write_construct(w, Op::kLoop); }
void write_block(Writer& w) { write_construct(w, Op::kBlock); }
void write_call(Writer& w) { w.add(call(w, !w.mix.portable && w.chance(30)), w.chance(25) ? kLooksUniform : kPublic); }

}  // namespace lockstep::fuzz
