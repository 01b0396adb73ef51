// Operations across lanes, on values that are uniform, divergent, or uniform only in appearance.
#include "fuzz/generator/idioms.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

Type mask_type(Writer& w) {
  return w.one_of({kI32, kI32.with_components(2), kI32.with_components(4), kI64, kI64.with_components(2)});
}

const OpInfo& random_op(Writer& w, const std::function<bool(const OpInfo&)>& fits) {
  while (true) {
    const OpInfo& entry = w.random.pick(all_ops());
    if (fits(entry)) return entry;
  }
}

Instr* reduce(Writer& w, Operand source) {
  const Type type = source.type();
  InstrData data{.op = w.one_of({kReduce, kReduce, kInclusiveScan, kExclusiveScan}), .type = type};
  data.reduction =
      random_op(w, [&](const OpInfo& at) { return at.has(kReducible) && letter_allows(at.result_letter(), type); }).op;
  if (w.chance(45)) data.reduction = type.is_float() ? kFadd : type.is_int() && w.chance(70) ? kIadd : kIxor;
  if (data.op == kReduce && w.chance(25)) data.cluster = 1 << w.random.below(w.chance(70) ? 3 : 8);
  return w.decorate(w.b.emit(data, {source}));
}

Operand lane_operand(Writer& w, Op op) {
  if (w.chance(55)) return w.b.i32(w.random.below(4));
  const bool must_be_uniform = op == kReadInvocation || op == kQuadBroadcast || op == kRotate;
  return w.b.iand(must_be_uniform || w.chance(35) ? w.uniform(kI32) : w.value(kI32), w.b.i32(3));
}

Instr* cross_lane_on(Writer& w, Operand source) {
  if (w.chance(55)) return reduce(w, source);
  const Type type = source.type();
  const OpInfo& entry = random_op(w, [&](const OpInfo& at) {
    return at.op_class == OpClass::kSubgroup && at.signature.size() > 2 && letter_allows(at.signature[2], type);
  });
  return cross_lane(w, entry, source);
}

Instr* lane_query(Writer& w) {
  const Op op = w.one_of({kLaneId, kSubgroupSize, kElect, kBallot, kBallot, kMbcnt, kMaskEq, kMaskLt, kMaskLe, kMaskGt,
                          kMaskGe, kMaskAll});
  if (!info(op).signature.empty()) return w.b.op(op, {});
  if (op != kBallot && op != kMbcnt) return w.b.emit({.op = op, .type = mask_type(w)});
  Instr* ballot = w.b.ballot(w.condition(), mask_type(w));
  return op == kBallot ? ballot : w.b.emit({.op = kMbcnt, .type = kI32}, {ballot, w.uniform(kI32)});
}

// Uniform, or a near miss: a result that is uniform for some opcodes and sources only.
Operand nearly_uniform(Writer& w, Type type) {
  const MakeValue uniform = [&](Type wanted) {
    return w.near_miss() && w.chance(40) ? w.value(wanted) : w.uniform(wanted);
  };
  if (w.chance(12))
    return w.b.bcsel(w.value(kBool.with_components(w.chance(70) ? 1 : type.components)), uniform(type), uniform(type));
  if (type.is_int() && w.chance(5)) return w.b.op(kB2i, {w.swizzled(w.value(kBool), type.components)}, type);
  if (w.chance(22)) {
    Instr* inner = w.chance(70)   ? cross_lane_on(w, w.chance(65) ? w.value(type) : uniform(type))
                   : w.chance(70) ? lane_query(w)
                   : w.chance(50) ? sample(w)
                                  : call(w, w.chance(50));
    if (inner->type.scalar() == type.scalar()) return w.swizzled(inner, type.components);
    w.add(inner, kLooksUniform);
  }
  return w.expression(type, w.chance(30) ? 1 : 0, uniform);
}

}  // namespace

Instr* cross_lane(Writer& w, const OpInfo& entry, Operand source) {
  const Type type = source.type();
  if (entry.op >= kReduce) return reduce(w, source);
  InstrData data{.op = entry.op, .type = entry.result_letter() == 'b' ? kBool : type};
  std::vector<Operand> sources = {entry.signature[2] == 'b' ? source.component(0) : source};
  if (entry.source_letters().size() == 2) sources.push_back(lane_operand(w, entry.op));
  if (entry.op == kRotate && w.chance(40)) data.cluster = 4;
  if (entry.op == kQuadSwizzle || entry.op == kMaskedSwizzle) {
    data.pattern =
        entry.op == kQuadSwizzle ? w.random.below(256) : w.random.below(1 << 15) & (w.chance(70) ? 0x0c7f : 0x7fff);
    if (w.chance(50)) data.flags = kFetchInactive;
  }
  return w.decorate(w.b.emit(data, sources));
}

void write_lane_operation(Writer& w) {
  w.add(w.chance(30) ? lane_query(w) : cross_lane_on(w, w.value(w.type())), w.chance(50) ? kLooksUniform : kPublic);
}

void write_derivative(Writer& w) {
  if (w.shader.stage != Stage::kFragment && !has_workgroup(w.shader.stage)) return;
  const Op op = random_op(w, [](const OpInfo& at) { return at.op_class == OpClass::kDerivative; }).op;
  w.add(w.decorate(w.b.op(op, {w.value(w.type(w.mix.rare_forms != 0 ? 'f' : 's'))})));
}

void write_uniform_subgroup(Writer& w) {
  const Web web{.type = w.type(w.chance(25) ? 'u' : 't'),
                .owner = kLooksUniform,
                .leaf = [&](Type type) { return nearly_uniform(w, type); },
                .use = [&](Operand node) { w.publish(cross_lane_on(w, node)); }};
  web.use(weave(w, web, w.chance(55) ? 0 : w.chance(75) ? 1 : 2));
}

}  // namespace lockstep::fuzz
