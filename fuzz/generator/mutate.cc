// Each change is made to a copy and then validated, so a change need only be valid most of the time.
#include "fuzz/generator/mutate.h"

#include <algorithm>
#include <unordered_map>

#include "fuzz/generator/idioms.h"
#include "fuzz/generator/traits.h"
#include "ir/access.h"
#include "ir/copier.h"
#include "ir/sampler.h"
#include "ir/sizes.h"
#include "ir/validate/validate.h"

namespace lockstep::fuzz {
namespace {

// Changes `instr`, with the writer just before it. Returns false if it does not apply.
using Change = bool (*)(Writer& w, Instr& instr);

bool is_guard(const Instr& instr) {
  const bool tests_guard = instr.op == Op::kIf && instr.src(0).def->name.starts_with(kGuardName);
  return tests_guard || instr.name.starts_with(kGuardName);
}

// Any source but an index into memory.
std::optional<size_t> pick_source(Writer& w, const Instr& instr) {
  const size_t first = instr.is(OpClass::kMemory) ? index_count(instr) : 0;
  const size_t end = instr.num_srcs() - (instr.op == Op::kTexture ? 2 : 0);
  return first < end ? std::optional(first + w.random.below(end - first)) : std::nullopt;
}

bool change_opcode(Writer& w, Instr& instr) {
  Op& op = instr.reduction != Op::kMov && w.chance(60) ? instr.reduction : instr.op;
  std::vector<Op> alike;
  for (const OpInfo& entry : all_ops()) {
    const bool same_kind = entry.op_class == info(op).op_class && entry.signature == info(op).signature;
    if (same_kind && entry.op != op && (!entry.signature.empty() || entry.op_class == OpClass::kLane))
      alike.push_back(entry.op);
  }
  if (!alike.empty()) op = w.random.pick(alike);
  return !alike.empty();
}

bool change_source(Writer& w, Instr& instr) {
  const std::optional<size_t> index = pick_source(w, instr);
  if (!index) return false;
  const Operand old = instr.src(*index);
  Operand source = w.chance(30) ? w.constant(old.type()) : w.find(old.type(), kPublic).value_or(old);
  if (old.def->is_const() && !w.mix.portable && w.chance(35)) {
    source = w.nudged(old);
  } else if (old.def->is_const() && w.chance(50)) {
    Bits bits = old.constant_bits();
    bits[w.random.below(old.components)] += w.one_of<uint64_t>({1, ~uint64_t{0}, sign_bit(old.type().bits)});
    source = w.b.function().constant(old.type(), bits);
  }
  instr.set_src(*index, source);
  return source != old;
}

bool change_modifier(Writer& w, Instr& instr) {
  const std::optional<size_t> index = pick_source(w, instr);
  if (!index) return false;
  Operand source = instr.src(*index);
  if (source.def->type.components > 1 && w.chance(50)) {
    source.swizzle[w.random.below(source.components)] = w.random.below(source.def->type.components);
  } else {
    bool& modifier = !source.type().is_float() ? source.invert : w.chance(50) ? source.abs : source.neg;
    modifier = !modifier;
  }
  instr.set_src(*index, source);
  return true;
}

bool swap_sources(Writer& w, Instr& instr) {
  const std::optional<size_t> a = pick_source(w, instr);
  const std::optional<size_t> b = pick_source(w, instr);
  if (a == b) return false;
  const Operand first = instr.src(*a);
  instr.set_src(*a, instr.src(*b));
  instr.set_src(*b, first);
  return true;
}

bool change_option(Writer& w, Instr& instr) {
  if (instr.type.is_void()) return false;
  const InstrData old = instr;
  if (instr.op == Op::kReduce && w.chance(50)) {
    instr.cluster = w.one_of({0, 1, 2, 4, 32, 64});
  } else if ((instr.op == Op::kQuadSwizzle || instr.op == Op::kMaskedSwizzle) && w.chance(70)) {
    instr.flags ^= kFetchInactive;
  } else if (instr.op == Op::kTexture && w.chance(50)) {
    instr.message = w.random.pick(all_messages()).message;
  } else if (w.chance(30)) {
    instr.clamp = static_cast<Clamp>(w.random.below(4));
  } else if (w.chance(40)) {
    instr.precision = static_cast<Precision>(w.random.below(4));
  } else if (instr.type.is_float()) {
    instr.flags ^= w.one_of({kExact, kExact, kPreserve, kPreserve, kFlush, kOpenNan});
  }
  return old != instr;
}

// A qualifier belongs to the interface.
template <bool kKeepsInterface>
bool change_trait(Writer& w, Instr& instr) {
  return (!kKeepsInterface || instr.variable == nullptr) && flip_any_trait(w.shader, instr, w.random);
}

// The same instruction twice, or nearly the same.
bool repeat(Writer& w, Instr& instr) {
  if (instr.type.is_void() || instr.is_phi() || instr.is(OpClass::kPipeline)) return false;
  Instr* twin = w.b.emit(instr, instr.srcs());
  w.observe(twin);
  return w.chance(30) || w.one_of<Change>({change_trait<false>, change_option, change_modifier, swap_sources})(
                             w, w.chance(50) ? *twin : instr);
}

bool bypass(Writer& w, Instr& instr) {
  if (instr.num_srcs() == 0 || instr.uses().empty()) return false;
  const Operand source = w.random.pick(instr.srcs());
  if (source.type() != instr.type || source.has_modifier() || source.def == &instr) return false;
  instr.replace_uses(source);
  return true;
}

// Up past its neighbour, or out of its construct.
bool move_up(Writer& w, Instr& instr) {
  if (instr.is_phi() || instr.is(OpClass::kJump) || instr.is(OpClass::kConstruct)) return false;
  Instr* before = instr.prev() != nullptr && w.chance(60) ? instr.prev() : instr.parent();
  while (before != nullptr && before->is_phi()) before = before->target();
  if (before != nullptr) before->region()->insert(before, &instr);
  return before != nullptr;
}

bool wrap_source(Writer& w, Instr& instr) {
  const std::optional<size_t> index = pick_source(w, instr);
  if (!index || instr.is_phi()) return false;
  const Operand old = instr.src(*index);
  instr.set_src(*index, w.alu(old.type(),
                              [&](Type type) { return type == old.type() && w.chance(70) ? old : w.constant(type); }));
  return true;
}

bool erase(Writer& w, Instr& instr) {
  if (instr.is(OpClass::kJump) ||
      (instr.op == Op::kStore && instr.variable->storage == Storage::kLocal && w.chance(80)))
    return false;
  const auto replace = [&](Instr* value) {
    if (!value->uses().empty()) value->replace_uses(w.find(value->type, kPublic).value_or(w.constant(value->type)));
  };
  std::vector<Instr*> gone = {&instr};
  if (instr.is(OpClass::kConstruct)) gone = instr.exit_phis();
  for (const Region* region : instr.regions()) collect_instructions(*region, gone);
  std::ranges::for_each(gone, replace);
  w.b.function().erase(&instr);
  return true;
}

bool insert_statements(Writer& w, Instr& /*before*/) {
  w.budget = 3;
  const uint32_t first = w.b.function().id_bound();
  w.statements(1);
  Instr* made = w.latest();
  if (made != nullptr && made->id() >= first && made->uses().empty()) w.observe(made);
  return true;
}

bool observe_value(Writer& w, Instr& instr) {
  if (instr.num_srcs() == 0 || instr.is_phi()) return false;
  w.observe(w.random.pick(instr.srcs()).def);
  return true;
}

bool change_variable(Writer& w, Instr& instr) {
  if (instr.variable != nullptr) instr.variable->precision = static_cast<Precision>(w.random.below(4));
  return instr.variable != nullptr;
}

constexpr auto kTweaks =
    std::to_array<Change>({change_opcode, change_source, change_source, change_modifier, swap_sources, change_option,
                           change_trait<true>, bypass, move_up, wrap_source, erase});
constexpr auto kEdits = std::to_array<Change>({insert_statements, insert_statements, insert_statements, observe_value,
                                               change_variable, change_trait<false>, repeat, erase, erase});
constexpr auto kPortableEdits =
    std::to_array<Change>({insert_statements, insert_statements, change_source, bypass, wrap_source, erase});

Shader try_changes(const Shader& shader, const Mix& mix, Random& random,
                   const std::function<bool(Writer&, Instr&)>& change) {
  for (int attempt = 0; attempt < 24; ++attempt) {
    Shader copy = shader.clone();
    Instr* instr = random.pick(all_instructions(copy));
    // A builtin stays a pure function.
    if (is_guard(*instr) || instr->region()->function().is_builtin) continue;
    Instr* cursor = instr->is_phi() ? instr->target() : instr;
    Writer w(copy, mix, random, *cursor->region(), cursor);
    if (change(w, *instr) && !find_violation(copy) &&
        (!takes_matrix_for_number(copy) || takes_matrix_for_number(shader)))
      return copy;
  }
  return shader.clone();
}

// Cuts a function down to a run of its body's instructions. What the run took from before it now comes from `copier`.
void keep_a_run(Writer& w, Function& function, Copier& copier) {
  std::vector<Instr*> starts;
  for (Instr& instr : function.body()) {
    if (!instr.is_phi()) starts.push_back(&instr);
  }
  const size_t first = w.random.below(starts.size());
  const size_t end = std::min<size_t>(first + 1 + w.random.below(8), starts.size() - 1);
  for (size_t i = starts.size(); i-- > end;) function.erase(starts[i]);
  Region& body = function.body();
  while (body.first() != nullptr && body.first() != starts[first]) {
    std::vector<Instr*> gone = {body.first()};
    for (const Region* region : body.first()->regions()) collect_instructions(*region, gone);
    for (const Instr* value : gone) {
      if (value->uses().empty()) continue;
      copier.map(value, value->name.starts_with(kGuardName) ? w.b.integer(value->type, 1) : w.value(value->type));
    }
    function.add_region(function.create({.op = Op::kBlock}))->insert(nullptr, body.first());
  }
}

// A built-in is one place in the interface, however often it is declared.
bool is_declared_otherwise(const Shader& shader, const Variable& variable) {
  return !variable.builtin.empty() && std::ranges::any_of(shader.variables(), [&](const auto& own) {
    return own->builtin == variable.builtin && own->type != variable.type;
  });
}

bool graft(Writer& w, const Shader& donor, Instr& before) {
  const Shader source = donor.clone();
  Copier copier(source.entry(), w.b.function());
  keep_a_run(w, source.entry(), copier);
  std::unordered_map<const Variable*, Variable*> variables = {{nullptr, nullptr}};
  const std::vector<Instr*> run = source.entry().instructions();
  for (Instr* instr : run) {
    if (instr->callee != nullptr) return false;
    // A size's formula names the donor's constants.
    if (instr->variable != nullptr && (instr->variable->pinned || has_sized_array(*instr->variable))) return false;
    if (instr->variable != nullptr && is_declared_otherwise(w.shader, *instr->variable)) return false;
    for (Variable** variable : {&instr->variable, &instr->sampler}) {
      if (!variables.contains(*variable)) variables[*variable] = w.declare(**variable);
      *variable = variables[*variable];
    }
  }
  copier.copy(source.entry().body(), w.b.region(), &before);
  for (Instr* instr : run) {
    if (!instr->type.is_void() && instr->parent() == nullptr && instr->uses().empty()) w.observe(copier(instr));
  }
  return !run.empty();
}

}  // namespace

Shader tweak(const Shader& shader, Random& random) {
  return try_changes(shader, choose_mix(random, "", false), random,
                     [&](Writer& w, Instr& instr) { return random.pick(kTweaks)(w, instr); });
}

Shader mutate(const Shader& shader, Random& random, std::string_view pass, bool portable) {
  Shader result = try_changes(shader, choose_mix(random, pass, portable), random, [&](Writer& w, Instr& instr) {
    return (portable            ? random.pick(kPortableEdits)
            : random.chance(55) ? random.pick(kTweaks)
                                : random.pick(kEdits))(w, instr);
  });
  remove_unused_declarations(result);
  return result;
}

Shader cross_over(const Shader& shader, const Shader& donor, Random& random) {
  Shader result = try_changes(shader, choose_mix(random, "", false), random,
                              [&](Writer& w, Instr& instr) { return !instr.is_phi() && graft(w, donor, instr); });
  remove_unused_declarations(result);
  return result;
}

std::vector<Instr*> all_instructions(const Shader& shader) {
  std::vector<Instr*> all;
  all.reserve(shader.entry().id_bound());
  for (const auto& function : shader.functions()) collect_instructions(function->body(), all);
  return all;
}

void remove_unused_declarations(Shader& shader) {
  for (bool again = true; again;) {
    std::vector<bool> is_used(shader.variables().size());
    SmallVector<const Function*, 16> called = {&shader.entry()};
    for (const Instr* instr : all_instructions(shader)) {
      if (instr->variable != nullptr) is_used[instr->variable->id] = true;
      if (instr->sampler != nullptr) is_used[instr->sampler->id] = true;
      if (instr->callee != nullptr) called.push_back(instr->callee);
    }
    again = false;
    for (size_t i = shader.functions().size(); i-- > 0;) {
      if (std::ranges::contains(called, shader.functions()[i].get())) continue;
      shader.remove_function(shader.functions()[i].get());
      again = true;
    }
    for (size_t i = is_used.size(); i-- > 0;) {
      if (!is_used[i] && !shader.variables()[i]->pinned) shader.remove_variable(shader.variables()[i].get());
    }
  }
}

}  // namespace lockstep::fuzz
