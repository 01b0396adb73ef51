#include "ir/copier.h"

namespace lockstep {

Instr* Copier::copy_of(Instr* original) const {
  if (original == nullptr) return nullptr;
  Instr* copy = copies_[original->id()].def;
  return copy != nullptr ? copy : original;
}

Operand Copier::operator()(const Operand& original) {
  const Instr& def = *original.def;
  Operand& copy = copies_[def.id()];
  if (copy.def == nullptr && def.is_const()) copy = to_.constant(def.type, def.bits);
  if (copy.def == nullptr && def.op == Op::kUndef) copy = to_.undef(def.type);
  return copy.def != nullptr ? original.through(copy) : original;
}

void Copier::copy(const Region& source, Region& into, Instr* before) {
  copy_list(source, into, before);
  for (const Instr* phi : open_phis_) {
    Instr* copy = copies_[phi->id()].def;
    for (size_t i = 0; i < phi->num_srcs(); ++i) copy->add_incoming(copy_of(phi->edge(i)), (*this)(phi->src(i)));
  }
  open_phis_.clear();
}

void Copier::copy_list(const Region& source, Region& into, Instr* before) {
  for (const Instr& instr : source) {
    Instr* copy = to_.create(instr, copy_of(instr.target()));
    if (!instr.name.empty()) copy->name = instr.name;
    copy->location = instr.location;
    into.insert(before, copy);
    if (instr.is_phi()) {
      open_phis_.push_back(&instr);
    } else {
      for (const Operand& operand : instr.srcs()) copy->add_src((*this)(operand));
    }
    map(&instr, copy);
    for (const Region* inner : instr.regions()) {
      Region* inner_copy = to_.add_region(copy);
      inner_copy->cases = inner->cases;
      copy_list(*inner, *inner_copy, nullptr);
    }
  }
}

void copy_function(const Function& from, Function& to) {
  to.return_type = from.return_type;
  to.return_precision = from.return_precision;
  to.is_builtin = from.is_builtin;
  Copier copier(from, to);
  for (const Instr* param : from.params()) {
    Instr* copy = to.add_param(param->type, param->precision);
    copy->name = param->name;
    copy->flags = param->flags;
    copier.map(param, copy);
  }
  copier.copy(from.body(), to.body());
}

}  // namespace lockstep
