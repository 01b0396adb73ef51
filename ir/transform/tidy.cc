#include "ir/transform/tidy.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/builder.h"
#include "ir/foreign.h"
#include "ir/sampler.h"

namespace lockstep {
namespace {

bool is_all(const Operand& operand, double value) {
  if (!operand.def->is_const()) return false;
  const Bits bits = operand.constant_bits();
  const uint64_t wanted = from_double(value, operand.type().bits);
  return std::all_of(bits.begin(), bits.begin() + operand.components, [&](uint64_t each) { return each == wanted; });
}

bool may_fail_to_divide(const Instr& instr) {
  if (!instr.info().has(kDivisionOp)) return false;
  const Operand& divisor = instr.src(1);
  if (!divisor.def->is_const()) return true;
  const Bits bits = divisor.constant_bits();
  return std::any_of(bits.begin(), bits.begin() + divisor.components,
                     [&](uint64_t each) { return each == 0 || each == low_bits(instr.type.bits); });
}

Operand through_vec(Function& function, const Operand& source) {
  if (source.def->op != Op::kVec || is_relaxed(source.def->precision)) return source;
  std::vector<Operand> scalars;
  for (int c = 0; c < source.components; ++c) scalars.push_back(source.def->src(source.swizzle[c]));
  return as_one_operand(function, scalars).value_or(source);
}

// The other source, if one of the two is that constant.
std::optional<Operand> beside(const Instr& instr, double constant) {
  if (is_all(instr.src(1), constant)) return instr.src(0);
  if (is_all(instr.src(0), constant)) return instr.src(1);
  return std::nullopt;
}

// min(max(x, 0), 1), and the other order where a NaN may give either bound anyway.
void recognise_fsat(Instr& outer) {
  const bool min_last = outer.op == Op::kFmin;
  if (!min_last && !outer.has(kOpenNan)) return;
  const std::optional<Operand> middle = beside(outer, min_last ? 1 : 0);
  if (!middle) return;
  const Instr& inner = *middle->def;
  if (inner.op != (min_last ? Op::kFmax : Op::kFmin) || inner.flags != outer.flags) return;
  const std::optional<Operand> x = beside(inner, min_last ? 0 : 1);
  if (!x || inner.precision != outer.precision) return;
  outer.op = Op::kFsat;
  outer.set_srcs({middle->through(*x)});
}

// Whether the two sources are whole results of these opcodes, in this order.
bool combines(const Instr& instr, Op first, Op second) {
  return instr.src(0).def->op == first && instr.src(1).def->op == second && instr.src(0).is_plain() &&
         instr.src(1).is_plain();
}

void recognise(Instr& instr) {
  if (instr.op == Op::kFmin || instr.op == Op::kFmax) {
    recognise_fsat(instr);
  } else if (instr.op == Op::kMov && instr.type.is_float() && !instr.src(0).has_modifier() &&
             (is_all(instr.src(0), 0) || is_all(instr.src(0), 1))) {
    // No precision changes these two, and they are the bounds of a saturate.
    instr.replace_uses(instr.src(0));
  } else if (instr.op == Op::kI2b && instr.src(0).def->op == Op::kB2i) {
    instr.replace_uses(instr.src(0).through(instr.src(0).def->src(0)));
  } else if (instr.op == Op::kIand && combines(instr, Op::kBallot, Op::kMaskAll)) {
    instr.replace_uses(instr.src(0));
  } else if (instr.op == Op::kIor && combines(instr, Op::kMaskLt, Op::kMaskGe) && !is_relaxed(instr.precision)) {
    instr.op = Op::kMaskAll;
    instr.set_srcs({});
  }
}

bool is_removable(const Instr& instr) {
  if (instr.op == Op::kLoad) {
    if (instr.variable->is_volatile || instr.variable->storage == Storage::kImage) return false;
    const Result<Access> access = resolve_access(instr);
    const auto is_unbounded = [](const Access::Step& step) { return step.length == kEveryOffset; };
    return access && std::ranges::all_of(access->steps, is_unbounded);
  }
  if (instr.op == Op::kCall) return !instr.callee->has_body();
  if (instr.op == Op::kForeign || instr.op == Op::kForeignAccess) return (instr.pattern & kOnlyResult) != 0;
  if (instr.op == Op::kTexture) {
    return !instr.variable->is_descriptor_array() &&
           (instr.sampler == nullptr || !instr.sampler->is_descriptor_array());
  }
  return instr.is(OpClass::kAlu) || instr.is(OpClass::kLane) || instr.op == Op::kVec || instr.is_phi();
}

}  // namespace

std::optional<Operand> as_one_operand(Function& function, std::span<const Operand> scalars) {
  const int count = static_cast<int>(scalars.size());
  if (std::ranges::all_of(scalars, [](const Operand& scalar) { return scalar.def->is_const(); })) {
    Bits bits{};
    for (int c = 0; c < count; ++c) bits[c] = scalars[c].constant_bits()[0];
    return function.constant(scalars[0].type().with_components(count), bits);
  }
  Swizzle pick{};
  for (int c = 0; c < count; ++c) {
    if (scalars[c].def != scalars[0].def) return std::nullopt;
    pick[c] = scalars[c].swizzle[0];
  }
  return Operand(scalars[0].def).select(pick, count);
}

void look_through_vectors(Function& function) {
  for (Instr* instr : function.instructions()) {
    for (size_t i = 0; i < instr->num_srcs(); ++i) instr->set_src(i, through_vec(function, instr->src(i)));
  }
}

void recognise_idioms(Function& function) {
  look_through_vectors(function);
  for (Instr* instr : function.instructions()) recognise(*instr);
}

void remove_unused(Function& function, bool keep_divisions) {
  std::vector<Instr*> all = function.instructions();
  std::vector<bool> needed(function.id_bound());
  std::vector<const Instr*> pending;
  const auto need = [&](const Instr* instr) {
    if (!needed[instr->id()]) pending.push_back(instr);
    needed[instr->id()] = true;
  };
  for (const Instr* instr : all) {
    if (!is_removable(*instr) || (keep_divisions && may_fail_to_divide(*instr))) need(instr);
  }
  while (!pending.empty()) {
    const Instr* user = pending.back();
    pending.pop_back();
    for (const Operand& source : user->srcs()) need(source.def);
  }
  std::ranges::reverse(all);
  for (Instr* instr : all) {
    if (!needed[instr->id()]) function.erase(instr);
  }
}

}  // namespace lockstep
