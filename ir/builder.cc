#include "ir/builder.h"

#include <algorithm>
#include <cassert>

#include "ir/access.h"

namespace lockstep {
namespace {

Instr* skip_phis(Instr* at) {
  while (at != nullptr && at->is_phi()) at = at->next();
  return at;
}

}  // namespace

Builder Builder::before(Instr* instr) {
  Builder builder(*instr->region(), instr);
  builder.location = instr->location;
  return builder;
}

Builder Builder::after(Instr* instr) {
  Builder builder(*instr->region(), skip_phis(instr->next()));
  builder.location = instr->location;
  return builder;
}

void Builder::move_to(Region& region, Instr* before) {
  region_ = &region;
  before_ = before;
}

Instr* Builder::integer(Type type, uint64_t value) const {
  return function().constant(type, {value, value, value, value});
}

Instr* Builder::real(Type type, double value) const { return integer(type, from_double(value, type.bits)); }

Instr* Builder::emit(InstrData data, const Operands& sources) {
  data.flags |= flags;
  if (data.precision == Precision::kNone && !data.type.is_void()) data.precision = precision;
  Instr* instr = function().create(data);
  instr->location = location;
  instr->set_srcs(sources);
  region_->insert(before_, instr);
  return instr;
}

Instr* Builder::op(Op op, Operands sources, Type result) {
  const OpInfo& entry = info(op);
  assert(!entry.signature.empty() && entry.source_letters().size() == sources.size());
  const size_t own = entry.source_letters().find(entry.result_letter());
  if (!is_own_type(entry.result_letter())) {
    result = fixed_type(entry.result_letter());
  } else if (own != std::string_view::npos) {
    result = sources[own].type();
  }
  assert(!result.is_void());
  if (entry.op_class == OpClass::kAlu) {
    result.components = std::ranges::max(sources, {}, &Operand::components).components;
    for (Operand& source : sources) {
      if (source.components == 1) source = source.splat(0, result.components);
    }
  }
  return emit({.op = op, .type = result}, sources);
}

Instr* Builder::vec(const Operands& scalars) {
  const Type type = scalars[0].type().with_components(static_cast<int>(scalars.size()));
  return emit({.op = Op::kVec, .type = type}, scalars);
}

Instr* Builder::load(Variable* variable, const Operands& indices) {
  Instr* instr = emit({.op = Op::kLoad, .variable = variable}, indices);
  const Result<Access> access = resolve_access(*instr);
  assert(access.has_value());
  instr->type = access->type;
  instr->precision = precision;
  return instr;
}

Instr* Builder::store(Variable* variable, Operands indices, Operand value) {
  indices.push_back(value);
  return emit({.op = Op::kStore, .variable = variable}, indices);
}

Instr* Builder::call(Function* callee, const Operands& arguments) {
  return emit({.op = Op::kCall, .type = callee->return_type, .callee = callee}, arguments);
}

Instr* Builder::construct(Op op, const Operands& sources, int regions) {
  Instr* instr = emit({.op = op}, sources);
  instr->flags = 0;
  for (int i = 0; i < regions; ++i) function().add_region(instr);
  return instr;
}

Instr* Builder::jump(Op op, Instr* target) {
  Instr* instr = function().create({.op = op}, target);
  instr->location = location;
  region_->insert(before_, instr);
  return instr;
}

Instr* Builder::phi(Instr* target, Type type, Region& region, Instr* first) const {
  Instr* instr = function().create({.op = Op::kPhi, .type = type, .precision = precision}, target);
  instr->location = location;
  region.insert(skip_phis(first), instr);
  return instr;
}

Instr* Builder::exit_phi(Instr* construct, Type type) {
  return phi(construct, type, *construct->region(), construct->next());
}

Instr* Builder::header_phi(Instr* loop, Type type) {
  return phi(loop, type, *loop->regions()[0], loop->regions()[0]->first());
}

}  // namespace lockstep
