#include "ir/spirv/import/context.h"

#include <algorithm>

#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/semantics/evaluate.h"
#include "ir/semantics/float_rules.h"
#include "ir/transform/tidy.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

Op pack_op(int bits) { return bits == 8 ? Op::kPack16 : bits == 16 ? Op::kPack32 : Op::kPack64; }
Op high_half_op(int bits) {
  return bits == 16 ? Op::kUnpack16High : bits == 32 ? Op::kUnpack32High : Op::kUnpack64High;
}

}  // namespace

void check_size(uint64_t instructions) {
  // Until locals are promoted, each value is also loaded and stored.
  constexpr uint64_t kMost = 4 * kMaxInstructions;
  if (instructions > kMost) refuse(cat("more than ", kMost, " instructions once inlined"));
}

Leaves components_of(Operand vector) {
  Leaves scalars;
  for (int c = 0; c < vector.components; ++c) scalars.push_back(vector.component(c));
  return scalars;
}

Operand first_components(Operand vector, int count) { return vector.select({0, 1, 2, 3}, count); }

Context::Context(const Module& source, const Inst& entry, Shader& target, Choices& known)
    : module(source),
      shader(target),
      interface(source, entry, target),
      types(interface.types()),
      controls(source, entry, target),
      b(target.entry().body()),
      choices(known) {}

void Context::begin(const Inst& inst) {
  current_ = inst;
  first_new_id_ = b.function().id_bound();
  check_size(first_new_id_);
  b.location = inst.location;
  b.precision = interface.has_precisions() ? Precision::kHigh : Precision::kNone;
  if (inst.result != 0 && module.has(inst.result, Decoration::RelaxedPrecision) &&
      (inst.type == 0 || !types.is_handle(types.without_arrays(inst.type))))
    b.precision = Precision::kMedium;
}

// Equality has no sign of its own, so there the operands' type tells.
bool Context::compares_unsigned(const Instr& comparison) const {
  if (current_.code != Code::OpIEqual && current_.code != Code::OpINotEqual) return comparison.info().has(kUnsignedOp);
  return types.is_unsigned(module.def(current_[0]).type);
}

Instr* Context::finish(Instr* instr) {
  if (computes_floats(*instr)) controls.apply(*instr, current_);
  if (!is_relaxed(instr->precision)) return instr;
  const bool compares = instr->is(OpClass::kAlu) && instr->type.is_bool();
  const Type computed = compares ? instr->src(0).type() : instr->type;
  if (!may_be_relaxed(instr->op) || computed.bits != 32) {
    instr->precision = Precision::kHigh;
  } else if (computed.is_int() && (compares ? compares_unsigned(*instr) : types.is_unsigned(current_.type))) {
    instr->flags |= kUnsigned;
  }
  return instr;
}

// The IR's moves and signs have no float controls. Where SPIR-V's have, this arithmetic that changes nothing holds
// them.
Operand Context::times_one(Operand value, Permissions permissions, bool flush) {
  Instr* product = finish(b.fmul(value, real(value, 1)));
  set_permissions(*product, permissions);
  if (!flush) product->flags &= ~kFlush;
  return product;
}

void Context::define(Leaves leaves) {
  for (Operand& leaf : leaves) {
    const bool is_computed = leaf.def->id() >= first_new_id_ && computes_floats(*leaf.def);
    const Permissions ignored =
        leaf.type().is_float() && !is_computed ? controls.beyond_moves(current_, leaf.type().bits) : 0;
    if (ignored != 0) leaf = times_one(leaf, ignored, false);
    const bool is_new = leaf.def->id() >= first_new_id_ && leaf.def->region() != nullptr;
    const bool can_round = leaf.type().bits == 32 && leaf.def->op != Op::kUndef;
    // The result of a mere rearrangement, or of an opcode that is always highp, may be rounded too.
    if (is_relaxed(b.precision) && can_round && !(is_new && is_relaxed(leaf.def->precision)))
      leaf = op(Op::kMov, {leaf});
  }
  if (leaves.size() == 1 && leaves[0].def->region() != nullptr && leaves[0].def->name.empty()) {
    leaves[0].def->name = module.name_of(current_.result);
  }
  values_[current_.result] = {.leaves = std::move(leaves)};
}

bool Context::define_if_any(Leaves leaves) {
  if (leaves.empty()) return false;
  define(std::move(leaves));
  return true;
}

void Context::define(Value value) {
  value.pointer.non_uniform = module.has(current_.result, Decoration::NonUniform);
  value.pointer.non_uniform_index |= value.pointer.non_uniform;
  value.pointer.relaxed |=
      current_.code == Code::OpFunctionParameter && module.has(current_.result, Decoration::RelaxedPrecision);
  values_[current_.result] = std::move(value);
}

const Value& Context::value(Id id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  Value made = global_value(id);
  return values_[id] = std::move(made);
}

Value Context::global_value(Id id) {
  const Inst& inst = module.def(id);
  switch (inst.code) {
    case Code::OpConstantTrue:
    case Code::OpConstantFalse:
    case Code::OpConstant:
    case Code::OpSpecConstantTrue:
    case Code::OpSpecConstantFalse:
    case Code::OpSpecConstant:
      return {.leaves = {b.integer(types.leaf(inst.type), module.bits_of(inst))}};
    case Code::OpConstantNull:
    case Code::OpUndef:
      return {.leaves = filled(inst.type, inst.code == Code::OpUndef)};
    case Code::OpConstantComposite:
    case Code::OpConstantCompositeReplicateEXT: {
      if (types.is_matrix(inst.type)) return {.leaves = {matrix_of(*this, inst.type, leaf(inst[0]))}};
      Leaves all;
      all.reserve(types.leaf_count(inst.type));
      for (uint32_t i = 0, parts = types.part_count(inst.type); i < parts; ++i)
        all.append_range(leaves(inst[inst.code == Code::OpConstantComposite ? i : 0]));
      if (!types.is_leaf(inst.type)) return {.leaves = std::move(all)};
      // A constant stands nowhere, so it cannot be a `vec`: a component that is undefined is given a value.
      for (Operand& scalar : all) {
        if (!scalar.def->is_const()) scalar = b.integer(scalar.type(), 0);
      }
      return {.leaves = {compose(all)}};
    }
    case Code::OpVariable:
    case Code::OpUntypedVariableKHR: {
      if (types.is_object(interface.pointee(id))) return new_object(inst);
      const bool is_variable = !interface.is_builtin_block(id) && !lane_op(module, id);
      return {.pointer = {id, is_variable ? interface.global(id) : nullptr, {}, interface.pointee(id)}};
    }
    default:
      refuse(inst.name());
  }
}

const Leaves& Context::leaves(Id id) {
  const Value& found = value(id);
  if (!found.leaves.empty()) return found.leaves;
  if (found.held.variable != nullptr) return encoded_handles_.emplace_back(load(*this, found.held));
  const Id type = module.def(id).type;
  return encoded_handles_.emplace_back(
      1, types.is_address(type) ? found.pointer.address : choices.encode(*this, type, found));
}

Leaves Context::arguments(size_t first) {
  Leaves all;
  for (const Id id : current_.args.subspan(first)) all.push_back(leaf(id));
  return all;
}

Operand Context::relaxed(Operand value, bool is_unsigned) {
  if (value.type().bits != 32 || value.def->op == Op::kUndef) return value;
  return relax_result(b.mov(value), is_unsigned);
}

Operand Context::relax_result(Instr* access, bool is_unsigned) {
  if (access->type.bits != 32) return access;
  access->precision = Precision::kMedium;
  if (access->type.is_int() && is_unsigned) access->flags |= kUnsigned;
  return access;
}

// "Relaxed Precision": the instruction's operands may also be truncated, and it is executed as though its type had that
// many bits. So an opcode that reads its source with a sign, or without, extends it that way.
Operand Context::operand(Op op, Id id) {
  const Operand value = leaf(id);
  if (!is_relaxed(b.precision) || (may_be_relaxed(op) && !info(op).has(kLowResult))) return value;
  const bool is_signed = op == Op::kIshr || op == Op::kIfindMsb || op == Op::kImulHigh || op == Op::kI2i;
  const bool is_unsigned = op == Op::kUshr || op == Op::kUmulHigh || op == Op::kU2u || info(op).has(kLowResult);
  const bool is_small =
      value.def->is_const() && value.type().is_int() && std::ranges::max(value.constant_bits()) < 0x8000;
  return is_small ? value : relaxed(value, !is_signed && (is_unsigned || types.is_unsigned(module.def(id).type)));
}

Leaves Context::operands(Op op, size_t first) {
  Leaves all;
  for (const Id id : current_.args.subspan(first)) all.push_back(operand(op, id));
  return all;
}

const Value& Context::handle(Id id) {
  if (value(id).pointer.root != 0) return value(id);
  Value& found = values_[id];
  const Inst& type = module.type_of(id);
  if (types.is_address(type.result)) {
    found.pointer = {.root = id, .pointee = type.code == Code::OpTypePointer ? type[1] : 0, .address = found.leaves[0]};
  } else if (!types.is_handle(type.result)) {
    refuse(cat(current_.name(), " through what is not a pointer"));
  } else if (const std::optional<uint32_t> only = choices.only_one(*this, id)) {
    found = choices.decode(*this, id, *only, found.leaves[0]);
  } else {
    throw Undecided{id};
  }
  return found;
}

Leaves Context::filled(Id type, bool undefined) {
  Leaves all;
  for (const Id each : types.leaf_types(type)) {
    if (undefined) {
      all.emplace_back(b.function().undef(types.leaf(each)));
    } else if (types.is_matrix(each)) {
      all.push_back(matrix_of(*this, each, b.integer(types.leaf(types.part(each, 0)), 0)));
    } else {
      all.emplace_back(b.integer(types.leaf(each), 0));
    }
  }
  return all;
}

// In the order of their first use, which optimising tends to keep.
uint8_t Context::number_of_object(uint32_t object) {
  if (!std::ranges::contains(used_objects_, object)) used_objects_.push_back(object);
  if (used_objects_.size() > UINT8_MAX) refuse("more than 255 ray queries and hit objects");
  return static_cast<uint8_t>(1 + (std::ranges::find(used_objects_, object) - used_objects_.begin()));
}

Instr* Context::emit_access(InstrData data, const MemoryOperands& operands, const Leaves& sources) {
  Variable& variable = *data.variable;
  if (semantics_of(variable) != 0 && operands.flags != 0) {
    data.flags |= operands.flags;
    data.scope = operands.scope;
  }
  if (variable.storage == Storage::kMemory) data.alignment = operands.alignment;
  // Others may write it, though this shader does not.
  if ((operands.is_volatile || operands.flags != 0) && variable.storage == Storage::kUniform &&
      !has_attribute(variable.attributes, kUniformBlockAttribute) &&
      !has_attribute(variable.attributes, kForeignAttribute))
    variable.storage = Storage::kBuffer;
  if (operands.is_volatile && !std::exchange(variable.is_volatile, true)) partly_volatile_.insert(&variable);
  Instr* access = emit(data, sources);
  if (operands.is_volatile) volatile_accesses_.insert(access);
  return access;
}

void Context::mark_plain_accesses() {
  for (Instr* instr : partly_volatile_.empty() ? std::vector<Instr*>() : b.function().instructions()) {
    if (instr->is(OpClass::kMemory) && partly_volatile_.contains(instr->variable) &&
        !volatile_accesses_.contains(instr))
      instr->flags |= kPlain;
  }
}

Operand Context::op(Op op, Leaves sources, Type result) {
  const std::string_view letters = info(op).source_letters();
  if (letters.size() != sources.size()) refuse(cat(current_.name(), " with ", sources.size(), " operands"));
  for (size_t i = 0; i < sources.size(); ++i) {
    if (letters[i] == 'u') sources[i] = to_i32(sources[i], op == Op::kLdexp);
  }
  // DenormFlushToZero binds OpFNegate and FAbs.
  if ((op == Op::kFneg || op == Op::kFabs) && controls.flushes(sources[0].type().bits) && !sources[0].def->has(kFlush))
    sources[0] = times_one(sources[0], FloatRules(shader, true).of_moves(sources[0].type().bits), true);
  Instr* made = finish(b.op(op, sources, result));
  if (const auto mask = module.find(current_.result, Decoration::FPFastMathMode);
      mask && (op == Op::kFneg || op == Op::kFabs))
    set_permissions(*made, permissions_of_mask(*mask) | kMayRewrite);
  return made;
}

Operand Context::compose(const Leaves& scalars) {
  if (const std::optional<Operand> whole = as_one_operand(b.function(), scalars)) return *whole;
  return finish(b.vec(scalars));
}

Operand Context::fold(Op combine, Operand vector) {
  Operand result = vector.component(0);
  for (int c = 1; c < vector.components; ++c) result = op(combine, {result, vector.component(c)});
  return result;
}

Operand Context::to_i32(Operand value, bool is_signed) {
  constexpr int64_t kLargest = 0x7fffffff;
  const int bits = value.type().bits;
  if (bits == 32) return value;
  if (value.def->is_const()) {
    Bits all = value.constant_bits();
    for (uint64_t& each : all) {
      each = is_signed ? std::clamp(to_signed(each, bits), -kLargest, kLargest) : std::min<uint64_t>(each, kLargest);
    }
    return b.function().constant(value.type().with_bits(32), all);
  }
  if (bits == 64) value = op(is_signed ? Op::kImin : Op::kUmin, {value, integer(value, kLargest)});
  if (bits == 64 && is_signed) value = op(Op::kImax, {value, integer(value, -kLargest)});
  return op(is_signed ? Op::kI2i : Op::kU2u, {value}, kI32);
}

Operand Context::bitcast(Operand value, Type type) {
  if (value.type() == type) return value;
  if (value.type().bits == type.bits) {
    if (value.def->is_const()) return b.function().constant(type, value.constant_bits());
    return op(Op::kBitcast, {value}, type);
  }
  Leaves pieces = components_of(bitcast(value, {Kind::kInt, value.type().bits, value.components}));
  for (int bits = value.type().bits; bits != type.bits; bits = pieces[0].type().bits) {
    Leaves next;
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (bits > type.bits) {
        next.push_back(op(Op::kU2u, {pieces[i]}, kI32.with_bits(bits / 2)));
        next.push_back(op(high_half_op(bits), {pieces[i]}));
      } else if (i % 2 == 1) {
        next.push_back(op(pack_op(bits), {pieces[i - 1], pieces[i]}));
      }
    }
    pieces = std::move(next);
  }
  return bitcast(compose(pieces), type);
}

Operand Context::guard(Operand broken, Operand value) {
  return guards_.emplace_back(select(broken, b.function().undef(value.type()), value).def);
}

void Context::require(Operand condition) {
  Instr* test = b.make_if(condition);
  Builder(*test->regions()[0]).break_to(test);
  Builder otherwise(*test->regions()[1]);
  otherwise.location = b.location;
  otherwise.emit({.op = Op::kUnreachable});
}

void Context::repeat_while(const std::function<Operand()>& goes_on, const std::function<void()>& body) {
  Instr* loop = b.make_loop();
  b.move_to(*loop->regions()[0]);
  Instr* test = b.make_if(goes_on());
  Builder(*test->regions()[0]).break_to(test);
  Builder(*test->regions()[1]).break_to(loop);
  body();
  b.continue_to(loop);
  b.move_to(*loop->region());
}

void Context::settle_guards() {
  for (Instr* guard : guards_) {
    const Instr& condition = *guard->src(0).def;
    if (!condition.src(0).def->is_const() || !condition.src(1).def->is_const()) continue;
    guard->replace_uses(guard->src(2));
    // Shaders do rely on the formula there, but a compiler may not begin to.
    const Attribute relies{std::string(kAssertionAttribute), "crossed bounds of a clamp or a smoothstep"};
    if (fold_constants(condition) != Bits{} && !std::ranges::contains(shader.attributes, relies))
      shader.attributes.push_back(relies);
  }
}

}  // namespace lockstep::spirv
