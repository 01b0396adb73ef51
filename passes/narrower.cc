#include "passes/narrower.h"

#include "ir/access.h"
#include "ir/builder.h"

namespace lockstep::passes {
namespace {

// Each value has one width of its own, and at most one copy in the other, which stands right after it.
class Copies {
 public:
  explicit Copies(Function& function) : function_(function), copies_(function), last_phis_(function) {}

  // `narrowed` is the class with which `value` was narrowed, if it was.
  Instr* of(Instr* value, PrecisionClass narrowed) {
    if (copies_[value] != nullptr) return copies_[value];
    Instr* copy = is_low(narrowed) ? wide_copy(value, narrowed) : narrow_copy(value);
    return copies_[value] = copy;
  }

 private:
  Instr* narrow_copy(Instr* value) {
    const Type type = value->type.with_bits(16);
    if (value->op == Op::kUndef) return function_.undef(type);
    if (!value->is_const()) return convert(type.is_float() ? Op::kF2fmp : Op::kI2imp, value, type);
    Bits bits = value->bits;
    for (uint64_t& pattern : bits) pattern = type.is_float() ? from_double(to_double(pattern, 32), 16) : pattern;
    return function_.constant(type, bits);
  }

  Instr* wide_copy(Instr* value, PrecisionClass low) {
    const Op extend = low == PrecisionClass::kLowUnsigned ? Op::kU2u : Op::kI2i;
    return convert(value->type.is_float() ? Op::kF2f32 : extend, value, value->type.with_bits(32));
  }

  // A conversion gives no permissions of its own.
  Instr* convert(Op op, Instr* value, Type result) {
    Builder b = value->op == Op::kParam ? Builder::before(function_.body().first())
                                        : Builder::after(value->is_phi() ? last_phi(value) : value);
    if (value->type.is_float()) b.flags = kStrict;
    return b.op(op, {value}, result);
  }

  // Of the run of phis that `phi` stands in, which may be long.
  Instr* last_phi(Instr* phi) {
    if (last_phis_[phi] != nullptr) return last_phis_[phi];
    const std::vector<Instr*> run = phi->is_header_phi() ? phi->target()->header_phis() : phi->target()->exit_phis();
    for (const Instr* member : run) last_phis_[member] = run.back();
    return run.back();
  }

  Function& function_;
  InstrMap<Instr*> copies_;
  InstrMap<Instr*> last_phis_;
};

bool narrow_parts(DataType& type, Precision precision, bool integers) {
  if (type.precision != Precision::kNone) precision = type.precision;
  bool narrowed = false;
  for (DataType& part : type.parts) narrowed |= narrow_parts(part, precision, integers);
  if (type.shape != DataType::Shape::kValue || !is_relaxed(precision) || type.value.bits != 32) return narrowed;
  if (type.value.is_int() && !integers) return false;
  type.value = type.value.with_bits(16);
  return true;
}

}  // namespace

bool is_narrowed_source(const Instr& user, size_t index) {
  return !user.src(index).type().is_bool() && (!user.is(OpClass::kMemory) || index >= index_count(user));
}

bool narrow(Function& function, const std::vector<Instr*>& all, Narrowings& chosen) {
  bool progress = false;
  for (Instr* instr : all) {
    if (!is_low(chosen[instr])) continue;
    if (instr->type.bits == 32) instr->type = instr->type.with_bits(16);
    instr->precision = Precision::kNone;
    instr->flags &= ~kUnsigned;
    progress = true;
  }
  Copies copies(function);
  for (Instr* user : all) {
    for (size_t i = 0; i < user->num_srcs(); ++i) {
      Operand source = user->src(i);
      const bool wants_narrow = is_low(chosen[user]) && is_narrowed_source(*user, i);
      if (source.type().is_bool() || wants_narrow == is_low(chosen[source.def])) continue;
      source.def = copies.of(source.def, chosen[source.def]);
      user->set_src(i, source);
    }
  }
  return progress;
}

bool narrow_locals(Shader& shader, bool integers) {
  std::vector<bool> only_loaded_and_stored(shader.variables().size(), true);
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      const bool plain = instr->op == Op::kLoad || instr->op == Op::kStore;
      if (instr->variable != nullptr && !plain) only_loaded_and_stored[instr->variable->id] = false;
    }
  }
  bool progress = false;
  for (const auto& variable : shader.variables()) {
    if (variable->storage != Storage::kLocal || variable->is_volatile || !only_loaded_and_stored[variable->id])
      continue;
    if (!narrow_parts(variable->type, variable->precision, integers)) continue;
    lay_out(variable->type, variable->storage);
    progress = true;
  }
  return progress;
}

PrecisionClass narrowed_storage(const Instr& access) {
  if (access.variable->storage != Storage::kLocal) return PrecisionClass::kUndecided;
  const Access place = *resolve_access(access);
  const Type moved = access.op == Op::kLoad ? access.type : access.srcs().back().type();
  if (moved == place.type) return PrecisionClass::kUndecided;
  return place.is_unsigned ? PrecisionClass::kLowUnsigned : PrecisionClass::kLowSigned;
}

}  // namespace lockstep::passes
