#include "ir/source/module.h"

#include <algorithm>
#include <cstring>

namespace lockstep::source {
namespace {

using enum spv::Op;

constexpr size_t kHeaderWords = 5;

std::string text_of(std::span<const uint32_t> words) {
  const std::string bytes = spirv::to_bytes(words);
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace

Module::Module(std::span<const uint32_t> words) : header_(words.begin(), words.begin() + kHeaderWords) {
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const std::span<const uint32_t> operands = words.subspan(at + 1, (words[at] >> spv::WordCountShift) - 1);
    instructions_.push_back({static_cast<spv::Op>(words[at] & spv::OpCodeMask), {operands.begin(), operands.end()}});
    index(instructions_.size() - 1);
  }
  given_ = instructions_.size();
}

void Module::index(size_t at) {
  const auto& [op, operands] = instructions_[at];
  if (op == OpName) names_[{operands[0]}] = {at, 1};
  if (op == OpMemberName) names_[{operands[0], operands[1]}] = {at, 2};
  if (op == OpDecorate || op == OpDecorateString)
    decorations_[{{operands[0]}, static_cast<spv::Decoration>(operands[1])}] = {at, 2};
  if (op == OpMemberDecorate)
    decorations_[{{operands[0], operands[1]}, static_cast<spv::Decoration>(operands[2])}] = {at, 3};
  if (op == OpConstant || op == OpSpecConstant) definitions_[operands[1]] = at;
  if (op >= OpTypeVoid && op <= OpTypeFunction) {
    definitions_[operands[0]] = at;
    if (first_type_ == 0) first_type_ = at;
  }
  if (op == OpVariable && static_cast<spv::StorageClass>(operands[2]) != spv::StorageClass::Function)
    globals_.push_back({operands[1], static_cast<spv::StorageClass>(operands[2]), definition(operands[0]).operands[2]});
}

spirv::Words Module::words() const {
  spirv::Words words = header_;
  const auto write = [&](size_t from, size_t to) {
    for (const auto& [op, operands] : std::span(instructions_).subspan(from, to - from)) {
      if (op == OpNop) continue;
      words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
      words.insert(words.end(), operands.begin(), operands.end());
    }
  };
  write(0, first_type_);
  write(given_, instructions_.size());
  write(first_type_, given_);
  return words;
}

bool Module::has(spv::Op op) const { return std::ranges::contains(instructions_, op, &Instruction::op); }

bool Module::has_resource(uint32_t type) const {
  const uint32_t inner = innermost(type);
  const spv::Op op = definition(inner).op;
  return op == OpTypeImage || op == OpTypeSampler || op == OpTypeSampledImage ||
         std::ranges::any_of(members(inner), [&](uint32_t member) { return has_resource(member); });
}

bool Module::copies_resources() const {
  return std::ranges::any_of(instructions_, [&](const Instruction& instruction) {
    if (instruction.op != OpTypePointer) return false;
    const auto storage = static_cast<spv::StorageClass>(instruction.operands[1]);
    return (storage == spv::StorageClass::Function || storage == spv::StorageClass::Private) &&
           has_resource(instruction.operands[2]);
  });
}

const Module::Instruction& Module::definition(uint32_t id) const {
  static const Instruction kNone{OpNop, {}};
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? kNone : instructions_[found->second];
}

std::span<const uint32_t> Module::members(uint32_t type) const {
  const Instruction& found = definition(type);
  return found.op == OpTypeStruct ? std::span(found.operands).subspan(1) : std::span<const uint32_t>();
}

uint32_t Module::innermost(uint32_t type) const {
  const Instruction& found = definition(type);
  return found.op == OpTypeArray || found.op == OpTypeRuntimeArray ? innermost(found.operands[1]) : type;
}

std::optional<uint32_t> Module::length(uint32_t array) const {
  if (definition(array).op != OpTypeArray) return std::nullopt;
  const Instruction& count = definition(definition(array).operands[2]);
  return count.op == OpNop ? std::nullopt : std::optional(count.operands[2]);
}

std::span<const uint32_t> Module::operands_from(Position position) const {
  return std::span(instructions_[position.instruction].operands).subspan(position.operand);
}

std::string Module::name(Subject subject) const {
  const auto found = names_.find(subject);
  return found == names_.end() ? "" : text_of(operands_from(found->second));
}

void Module::rename_all(const std::function<std::string(const std::string&)>& change) {
  for (const auto& [subject, position] : names_) {
    const std::string text = change(name(subject));
    spirv::Words& operands = instructions_[position.instruction].operands;
    operands.resize(position.operand);
    operands.resize(position.operand + (text.size() / sizeof(uint32_t)) + 1);
    std::memcpy(&operands[position.operand], text.c_str(), text.size() + 1);
  }
}

std::optional<uint32_t> Module::decoration(Subject subject, spv::Decoration kind) const {
  const auto found = decorations_.find({subject, kind});
  if (found == decorations_.end()) return std::nullopt;
  const std::span<const uint32_t> operands = operands_from(found->second);
  return operands.empty() ? 0 : operands[0];
}

std::string Module::text_decoration(Subject subject, spv::Decoration kind) const {
  const auto found = decorations_.find({subject, kind});
  return found == decorations_.end() ? "" : text_of(operands_from(found->second));
}

void Module::drop_reflection() {
  for (auto& [op, operands] : instructions_) {
    const bool is_counter =
        op == OpDecorateId && static_cast<spv::Decoration>(operands[1]) == spv::Decoration::CounterBuffer;
    const bool is_extension = op == OpExtension && text_of(operands).starts_with("SPV_GOOGLE_");
    if (is_counter || is_extension || op == OpDecorateString || op == OpMemberDecorateString) op = OpNop;
  }
}

void Module::decorate(Subject subject, spv::Decoration kind, uint32_t value) {
  if (!decorations_.contains({subject, kind}) && !subject.member) {
    instructions_.push_back({OpDecorate, {subject.id, static_cast<uint32_t>(kind), 0}});
    index(instructions_.size() - 1);
  }
  const Position position = decorations_.at({subject, kind});
  instructions_[position.instruction].operands[position.operand] = value;
}

}  // namespace lockstep::source
