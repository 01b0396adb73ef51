#include "ir/spirv/export/writer.h"

#include <charconv>

namespace lockstep::spirv {

Words joined(Words first, const Words& rest) {
  first.append_range(rest);
  return first;
}

void append(Words& section, Code code, const Words& operands) {
  constexpr size_t kMaxWords = 0xffff;
  if (operands.size() >= kMaxWords) refuse(cat("an ", spv::OpToString(code), " of more than ", kMaxWords, " words"));
  section.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | word(code));
  section.append_range(operands);
}

Words with_text(Words operands, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  const size_t first = operands.size();
  operands.resize(first + (text.size() / 4) + 1);
  for (size_t i = 0; i < text.size(); ++i)
    operands[first + (i / 4)] |= uint32_t{static_cast<uint8_t>(text[i])} << (i % 4 * 8);
  return operands;
}

Spelling spelling_in(std::string_view text) {
  std::optional<Spelling> spelling = parse_spelling(text);
  if (!spelling) refuse(cat("'", text, "', which spells no type or instruction"));
  return std::move(*spelling);
}

uint32_t number_in(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) refuse(cat("an attribute with '", text, "' in place of a number"));
  return number;
}

Words literal(Type type, uint64_t bits, bool is_signed) {
  if (is_signed && type.is_int()) bits = to_signed(bits, type.bits);
  if (type.bits == 64) return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  return {static_cast<uint32_t>(bits)};
}

void Writer::require(Capability capability, std::string_view extension, uint32_t core_since) {
  capabilities_.insert(capability);
  if (!extension.empty() && minor_version_ < core_since) require(extension);
}

Id Writer::instruction_set(std::string_view name) {
  Id& id = instruction_sets_[std::string(name)];
  if (id == 0) id = new_id();
  if (name.starts_with("SPV_")) require(name);
  return id;
}

void Writer::name(Id id, std::string_view text) {
  if (!text.empty()) append(names_, Code::OpName, with_text({id}, text));
}

void Writer::name_member(Id id, uint32_t member, std::string_view text) {
  if (!text.empty()) append(names_, Code::OpMemberName, with_text({id, member}, text));
}

void Writer::decorate(Id id, Decoration decoration, const Words& operands) {
  append(decorations_, Code::OpDecorate, joined({id, word(decoration)}, operands));
}

void Writer::decorate_member(Id id, uint32_t member, Decoration decoration, const Words& operands) {
  append(decorations_, Code::OpMemberDecorate, joined({id, member, word(decoration)}, operands));
}

Id Writer::declare(Code code, Id type, const Words& operands) {
  const Id id = new_id();
  if (type == 0) types_[id] = operands;
  append(globals_, code, joined(type == 0 ? Words{id} : Words{type, id}, operands));
  return id;
}

Id Writer::shared(Code code, Id type, const Words& operands) {
  Id& id = shared_[joined({word(code), type}, operands)];
  if (id == 0) id = declare(code, type, operands);
  return id;
}

Id Writer::type(Type type, bool is_signed) {
  if (type.is_void()) return shared(Code::OpTypeVoid, 0, {});
  if (type.components > 1)
    return shared(Code::OpTypeVector, 0, {this->type(type.scalar(), is_signed), type.components});
  if (type.is_bool()) return shared(Code::OpTypeBool, 0, {});
  if (type.bits == 8) require(Capability::Int8);
  if (type.bits == 16) require(type.is_int() ? Capability::Int16 : Capability::Float16);
  if (type.bits == 64) require(type.is_int() ? Capability::Int64 : Capability::Float64);
  return type.is_int() ? shared(Code::OpTypeInt, 0, {type.bits, is_signed}) : shared(Code::OpTypeFloat, 0, {type.bits});
}

Id Writer::constant(Type of, const Bits& bits, bool is_signed) {
  const Id type_id = type(of, is_signed);
  if (of.components > 1) {
    Words parts;
    for (int c = 0; c < of.components; ++c) parts.push_back(constant(of.scalar(), {bits[c]}, is_signed));
    return shared(Code::OpConstantComposite, type_id, parts);
  }
  if (of.is_bool()) return shared(bits[0] != 0 ? Code::OpConstantTrue : Code::OpConstantFalse, type_id, {});
  return shared(Code::OpConstant, type_id, literal(of, bits[0], is_signed));
}

Words Writer::finish() const {
  Words module = {spv::MagicNumber, 1U << 16 | minor_version_ << 8, 0, bound_, 0};
  for (const Capability capability : capabilities_) append(module, Code::OpCapability, {word(capability)});
  for (const std::string& extension : extensions_) append(module, Code::OpExtension, with_text({}, extension));
  for (const auto& [name, id] : instruction_sets_) append(module, Code::OpExtInstImport, with_text({id}, name));
  for (const Words* section : {&entry_point, &names_, &decorations_, &globals_, &functions})
    module.append_range(*section);
  return module;
}

}  // namespace lockstep::spirv
