// Foreign instructions, from their spelling in ir/foreign.h.
#include "ir/foreign.h"

#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

bool is_encoded(const Spelling& type) { return type.head == "OpTypeFloat" || type.head == "OpTypeVector"; }

class ForeignWriter {
 public:
  ForeignWriter(Emitter& e, const Instr& instr)
      : e_(e),
        instr_(instr),
        spelling_(parse_spelling(instr.callee->name).value_or(Spelling{})),
        next_(instr.num_srcs() - instr.callee->params().size()) {
    if (spelling_.parts.empty() || !spelling_.head.starts_with("Op"))
      refuse(cat("a call to '", instr.callee->name, "', which has no body"));
  }

  Id write() {
    const Code code = named(spelling_.head, spv::OpToString, "instruction");
    Words operands;
    for (const Spelling& part : std::span(spelling_.parts).subspan(1)) operands.append_range(words_of(part));
    if (next_ != instr_.num_srcs()) refuse(cat("'", instr_.callee->name, "' with too many arguments"));
    if (instr_.type.is_void()) {
      e_.act(code, operands);
      return 0;
    }
    const Spelling* spelt = spelling_.parts.data();
    const bool picks =
        (code == Code::OpCompositeExtract || code == Code::OpCompositeInsert) && spelling_.parts.size() > 2;
    Id result = picks ? pick(code, std::move(operands)) : e_.emit(code, type(*spelt), std::move(operands));
    for (const Spelling& part : spelling_.parts) {
      if (part.head == "!" && !part.parts.empty()) decorate(result, part);
      if (!part.head.starts_with('/') || spelt->parts.empty()) continue;
      spelt = spelt->parts.data();
      result = e_.emit(Code::OpCompositeExtract, type(*spelt), {result, part.number(1)});
    }
    const std::optional<SignedType> plain = plain_type(*spelt);
    return is_encoded(*spelt) || (plain && plain->is_signed)
               ? e_.emit(Code::OpBitcast, e_.w.type(instr_.type), {result})
               : result;
  }

 private:
  Id type(const Spelling& spelt) { return e_.out.variables.foreign_type(spelt); }

  Words words_of(const Spelling& part) {
    const bool has_type = !part.parts.empty();
    const char kind = part.head[0];
    if (kind == '=') return {part.number(1)};
    if (kind == '+') return {e_.w.instruction_set(part.head.substr(1))};
    if (kind == '^' && instr_.channel < e_.out.callbacks.size()) return {e_.out.callbacks[instr_.channel]};
    if (kind == '!' || kind == '/') return {};
    if (kind == '$' && has_type) return {type(part.parts[0])};
    if (kind == '#' && has_type) return {e_.out.variables.scratch(type(part.parts[0]), instr_.channel)};
    if (kind == '&' && instr_.variable != nullptr) return {e_.out.variables[instr_.variable].id};
    if (kind == '@' && instr_.op == Op::kForeignAccess) return {pointer_to_part(e_, instr_, part.number(1))};
    if (kind == '%' && instr_.op == Op::kForeignAccess) {
      const Words operands = memory_operands(e_, instr_);
      return operands.empty() && &part != &spelling_.parts.back() ? Words{0} : operands;
    }
    return {argument(part)};
  }

  Id argument(const Spelling& spelt) {
    if (spelt.head == "OpTypeArray" && spelt.parts.size() == 2) {
      Words elements;
      while (elements.size() < spelt.parts[1].number()) elements.push_back(argument(spelt.parts[0]));
      return e_.emit(Code::OpCompositeConstruct, type(spelt), std::move(elements));
    }
    if (next_ == instr_.num_srcs()) refuse(cat("'", instr_.callee->name, "' with too few arguments"));
    const Operand& source = instr_.src(next_++);
    if (const std::optional<SignedType> plain = plain_type(spelt)) return e_.operand(source, plain->is_signed);
    return is_encoded(spelt) ? e_.emit(Code::OpBitcast, type(spelt), {e_.operand(source)})
                             : e_.opaque_operand(source, type(spelt));
  }

  // An element of a cooperative matrix. Only a pointer can take an index that is not a constant.
  Id pick(Code code, Words operands) {
    const Id result = type(spelling_.parts[0]);
    const Operand& index = instr_.srcs().back();
    if (index.def->is_const()) {
      operands.back() = static_cast<uint32_t>(index.constant_bits()[0]);
      return e_.emit(code, result, std::move(operands));
    }
    const bool inserts = code == Code::OpCompositeInsert;
    const Id held = e_.out.variables.scratch(inserts ? result : type(spelling_.parts[1]), 0);
    e_.act(Code::OpStore, {held, operands[inserts ? 1 : 0]});
    const Id element =
        e_.emit(Code::OpAccessChain, e_.w.pointer(StorageClass::Private, inserts ? type(spelling_.parts[1]) : result),
                {held, operands.back()});
    if (inserts) e_.act(Code::OpStore, {element, operands[0]});
    return e_.emit(Code::OpLoad, result, {inserts ? held : element});
  }

  void decorate(Id result, const Spelling& decoration) {
    Words literals;
    for (const Spelling& literal : std::span(decoration.parts).subspan(1)) literals.push_back(literal.number(1));
    e_.w.decorate(result, named(decoration.parts[0].head, spv::DecorationToString, "decoration"), literals);
  }

  Emitter& e_;
  const Instr& instr_;
  Spelling spelling_;
  size_t next_;
};

}  // namespace

Id emit_foreign(Emitter& e, const Instr& instr) { return ForeignWriter(e, instr).write(); }

}  // namespace lockstep::spirv
