#include "ir/text/syntax.h"

#include <algorithm>

#include "ir/pipeline.h"
#include "ir/validate/typing.h"

namespace lockstep::text {
namespace {

Type own_type(const LiteralContext& context) {
  const OpInfo& entry = info(context.instr.op);
  if (is_own_type(entry.result_letter()) && !context.instr.type.is_void()) return context.instr.type;
  for (size_t i = 0; i < context.known.size() && i < entry.source_letters().size(); ++i) {
    if (is_own_type(entry.source_letters()[i]) && !context.known[i].is_void()) return context.known[i];
  }
  return kVoid;
}

Type signature_type(const LiteralContext& context, size_t index) {
  const OpInfo& entry = info(context.instr.op);
  if (index >= entry.source_letters().size()) return kVoid;
  const char letter = entry.source_letters()[index];
  Type type = is_own_type(letter) ? own_type(context) : fixed_type(letter);
  if (type.is_void() && (letter == 'f' || letter == 'F')) type = kF32;
  if (type.is_void() && (letter == 'i' || letter == 'I')) type = kI32;
  if (type.is_void() || entry.op_class != OpClass::kAlu) return type;
  int components = context.instr.type.components;
  if (components == 0) components = std::ranges::max(context.known, {}, &Type::components).components;
  return type.with_components(std::max(components, 1));
}

}  // namespace

bool has_location(const Variable& variable) {
  return variable.storage == Storage::kSpec || (variable.is_varying() && variable.builtin.empty());
}

bool has_binding(const Variable& variable) {
  const Storage storage = variable.storage;
  return storage == Storage::kUniform || storage == Storage::kBuffer || storage == Storage::kTexture ||
         storage == Storage::kSampler || storage == Storage::kImage;
}

size_t slot_count(Message message) { return info(message).payload.size() + kTrailingSlots.size(); }

Slot slot_at(Message message, size_t source) {
  const std::span<const Slot> payload = info(message).payload;
  return source < payload.size() ? payload[source] : kTrailingSlots[source - payload.size()];
}

Op implicit_jump(const Region& region) {
  if (region.construct() == nullptr) return Op::kReturn;
  return region.construct()->op == Op::kLoop ? Op::kContinue : Op::kBreak;
}

Instr* plain_target(Op jump, Instr* construct) {
  while (construct != nullptr && construct->op != Op::kLoop && !(construct->op == Op::kSwitch && jump == Op::kBreak)) {
    construct = construct->parent();
  }
  return construct;
}

Type literal_type(const LiteralContext& context, size_t index) {
  const InstrData& instr = context.instr;
  if (!info(instr.op).signature.empty()) return signature_type(context, index);
  if (instr.callee != nullptr) {
    const std::span<Instr* const> params = instr.callee->params();
    return index < params.size() ? params[index]->type : kVoid;
  }
  if (info(instr.op).op_class == OpClass::kMemory) return context.stored;
  if (const PipelineOp* entry = find_pipeline_op(instr.op))
    return index < entry->parameters.size() ? entry->parameters[index].type : kVoid;
  switch (instr.op) {
    case Op::kPhi:
      return instr.type;
    case Op::kVec: {
      if (!instr.type.is_void()) return instr.type.scalar();
      const auto typed = std::ranges::find_if_not(context.known, &Type::is_void);
      return typed != context.known.end() ? *typed : kVoid;
    }
    case Op::kTexture:
      return is_integer_slot(instr, index) ? kI32 : kF32;
    case Op::kReturn:
      return context.returned;
    case Op::kIf:
    case Op::kBallot:
      return kBool;
    default:
      return kI32;
  }
}

}  // namespace lockstep::text
