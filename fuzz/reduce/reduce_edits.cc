#include "fuzz/reduce/reduce_edits.h"

#include <array>

#include "fuzz/generator/writer.h"
#include "passes/inliner.h"

namespace lockstep::fuzz {
namespace {

Instr* small_constant(Function& function, Type type, int value) {
  const Builder b(function.body());
  return type.is_float() ? b.real(type, value) : b.integer(type, value);
}

void replace(Instr* value, Operand by) {
  if (!value->uses().empty()) value->replace_uses(by);
}

// Erases it with all that it holds. What used any of that reads a constant.
void remove(Function& function, Instr& instr, int constant) {
  std::vector<Instr*> gone = instr.is(OpClass::kConstruct) ? instr.exit_phis() : std::vector{&instr};
  for (const Region* region : instr.regions()) collect_instructions(*region, gone);
  for (Instr* value : gone) {
    if (!value->uses().empty()) replace(value, small_constant(function, value->type, constant));
  }
  function.erase(&instr);
}

bool to_constant(const Site& site) {
  if (site.instr.is(OpClass::kJump) || site.variant >= (site.instr.uses().empty() ? 1 : 2)) return false;
  remove(site.function(), site.instr, 1 - static_cast<int>(site.variant));
  return true;
}

bool to_source(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= site.instr.num_srcs()) return false;
  Operand source = site.instr.src(site.variant);
  if (source.def == &site.instr || source.type().scalar() != site.instr.type.scalar()) return true;
  source.abs = source.neg = source.invert = false;
  replace(&site.instr,
          source.components == site.instr.type.components ? source : source.splat(0, site.instr.type.components));
  site.function().erase(&site.instr);
  return true;
}

// Calls `write` with a writer just before the instruction. It is used only to declare variables.
template <typename Write>
void with_writer(const Site& site, const Write& write) {
  Random random(0);
  const Mix mix{.portable = site.is_portable};
  Instr* cursor = site.instr.is_phi() ? site.instr.target() : &site.instr;
  Writer w(site.shader, mix, random, *cursor->region(), cursor);
  write(w);
}

// A load of a new variable: per lane or uniform, highp or mediump.
bool to_input(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= 3) return false;
  with_writer(site, [&](Writer& w) {
    DataType type = DataType::of(site.instr.type);
    type.name = "a";
    const bool uniform = site.variant == 1;
    Variable* variable = w.declare({.name = uniform ? "u" : "in",
                                    .storage = uniform ? Storage::kUniform : Storage::kInput,
                                    .type = uniform ? DataType::structure({type}) : DataType::of(site.instr.type),
                                    .precision = site.variant == 2 ? Precision::kMedium : Precision::kNone});
    Instr* load = w.b.load(variable, uniform ? std::vector<Operand>{w.b.i32(0)} : std::vector<Operand>());
    load->name = site.instr.name;
    replace(&site.instr, load);
  });
  site.function().erase(&site.instr);
  return true;
}

// Stores one of its sources instead of whatever it does.
bool to_output(const Site& site) {
  if (site.instr.is_phi() || site.instr.is(OpClass::kJump) || site.variant >= site.instr.num_srcs()) return false;
  Instr* source = site.instr.src(site.variant).def;
  if (source->region() == nullptr) return true;
  with_writer(site, [&](Writer& w) {
    if (site.is_portable) return w.observe(source);
    w.b.store(w.declare({.name = "out", .storage = Storage::kOutput, .type = DataType::of(source->type)}), {}, source);
  });
  for (const Use use : std::vector(site.instr.uses().begin(), site.instr.uses().end())) {
    if (use.user->op == Op::kStore && use.user->region() != nullptr) site.function().erase(use.user);
  }
  remove(site.function(), site.instr, 1);
  return true;
}

// Another value of the same type, from shortly before.
bool to_earlier(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= 3) return false;
  size_t skip = site.variant;
  for (Instr* at = &site.instr; (at = at->prev() != nullptr ? at->prev() : at->parent()) != nullptr;) {
    if (at->type != site.instr.type || skip-- != 0) continue;
    replace(&site.instr, at);
    site.function().erase(&site.instr);
    return true;
  }
  return false;
}

// Puts the instructions of one region in the place of their construct.
bool unwrap(const Site& site) {
  Instr& construct = site.instr;
  if (site.variant >= construct.regions().size()) return false;
  Function& function = site.function();
  Region& region = *construct.regions()[site.variant];
  if (construct.op == Op::kLoop) {
    for (Instr* phi : construct.header_phis()) {
      replace(phi, phi->incoming(&construct));
      function.erase(phi);
    }
  }
  for (Instr* phi : construct.exit_phis()) {
    const bool falls_out = region.last()->op == Op::kBreak && region.last()->target() == &construct;
    if (phi->num_srcs() != 0) replace(phi, falls_out ? phi->incoming(region.last()) : phi->src(0));
  }
  for (Instr* jump : std::vector(construct.jumps().begin(), construct.jumps().end())) {
    Instr* holder = jump;
    while (holder != nullptr && holder->region() != &region) holder = holder->parent();
    if (holder != nullptr && holder != jump) remove(function, *holder, 1);
  }
  while (region.first() != region.last()) construct.region()->insert(&construct, region.first());
  remove(function, construct, 1);
  return true;
}

// A loop or switch becomes a block, which keeps its body apart from the rest.
bool to_block(const Site& site) {
  if (site.variant != 0 || (site.instr.op != Op::kLoop && site.instr.op != Op::kSwitch)) return false;
  Instr* before = site.instr.prev();
  Instr* end = site.instr.next();
  while (end->is_phi()) end = end->next();
  Region& region = *site.instr.region();
  unwrap(site);
  Instr* first = before != nullptr ? before->next() : region.first();
  Builder b(region, first);
  Instr* block = b.make_block();
  while (block->next() != end) block->regions()[0]->insert(nullptr, block->next());
  Builder(*block->regions()[0]).break_to(block);
  return true;
}

// Leaves its construct in the ordinary way.
bool straighten(const Site& site) {
  Instr* parent = site.instr.parent();
  if (site.variant != 0 || !site.instr.is(OpClass::kJump) || parent == nullptr || site.instr.target() == parent)
    return false;
  Builder b(*site.instr.region());
  b.function().erase(&site.instr);
  Instr* jump = b.break_to(parent);
  for (Instr* phi : jump->fed_phis()) phi->add_incoming(jump, small_constant(b.function(), phi->type, 0));
  return true;
}

bool inline_callee(const Site& site) {
  if (site.variant != 0 || site.instr.op != Op::kCall || !site.instr.callee->has_body()) return false;
  passes::inline_call(&site.instr);
  return true;
}

bool simplify_source(const Site& site) {
  const size_t index = site.variant / 3;
  if (index >= site.instr.num_srcs()) return false;
  Operand source = site.instr.src(index);
  source.abs = source.neg = source.invert = false;
  const int constant = static_cast<int>(site.variant % 3);
  site.instr.set_src(index, constant == 2 ? source : small_constant(site.function(), source.type(), constant));
  return true;
}

bool drop_option(const Site& site) {
  if (site.variant == 0) site.instr.flags &= kPackedLayer | kMlodInAi | kResidency;
  if (site.variant == 1) site.instr.clamp = Clamp::kNone;
  if (site.variant == 2) site.instr.precision = Precision::kNone;
  return site.variant < 3;
}

constexpr auto kCoarseEdits = std::to_array<Edit>({to_constant, unwrap});
constexpr auto kAllEdits = std::to_array<Edit>({to_constant, unwrap, straighten, to_source, to_input, to_output,
                                                to_earlier, to_block, inline_callee, simplify_source, drop_option});

}  // namespace

std::span<const Edit> coarse_edits() { return kCoarseEdits; }
std::span<const Edit> all_edits() { return kAllEdits; }

}  // namespace lockstep::fuzz
