#include "ir/spirv/import/module.h"

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <unordered_set>

#include "support/strings.h"

namespace lockstep::spirv {
namespace {

struct Parsing {
  std::span<const uint32_t> rest;
  std::vector<Inst>& insts;
};

std::optional<WordKind> kind_of(const spv_parsed_instruction_t& inst, spv_operand_type_t type) {
  using enum WordKind;
  // clang-format off
  switch (type) {
    case SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER: return kOpcode;
    case SPV_OPERAND_TYPE_EXECUTION_MODEL: return kModel;
    case SPV_OPERAND_TYPE_ADDRESSING_MODEL: return kAddressing;
    case SPV_OPERAND_TYPE_MEMORY_MODEL: return kMemoryModel;
    case SPV_OPERAND_TYPE_EXECUTION_MODE: return kMode;
    case SPV_OPERAND_TYPE_CAPABILITY: return kCapability;
    case SPV_OPERAND_TYPE_STORAGE_CLASS: return kStorageClass;
    case SPV_OPERAND_TYPE_DIMENSIONALITY: return kDim;
    case SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT: return kImageFormat;
    case SPV_OPERAND_TYPE_DECORATION: return kDecoration;
    case SPV_OPERAND_TYPE_BUILT_IN: return kBuiltIn;
    case SPV_OPERAND_TYPE_GROUP_OPERATION: return kGroupOperation;
    case SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT: return kPackedVectorFormat;
    case SPV_OPERAND_TYPE_IMAGE: return kImageOperand;
    case SPV_OPERAND_TYPE_MEMORY_ACCESS: return kMemoryOperand;
    case SPV_OPERAND_TYPE_FP_FAST_MATH_MODE: return kFastMath;
    case SPV_OPERAND_TYPE_SELECTION_CONTROL: return kSelectionControl;
    case SPV_OPERAND_TYPE_LOOP_CONTROL: return kLoopControl;
    case SPV_OPERAND_TYPE_FUNCTION_CONTROL: return kFunctionControl;
    default: break;
  }
  // clang-format on
  const bool is_glsl = inst.ext_inst_type == SPV_EXT_INST_TYPE_GLSL_STD_450;
  return type == SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER && is_glsl ? std::optional(kExtended) : std::nullopt;
}

std::optional<std::pair<WordKind, uint32_t>> find_untreated(const spv_parsed_instruction_t& inst) {
  if (!untreated(WordKind::kOpcode, inst.opcode).empty()) return std::pair(WordKind::kOpcode, inst.opcode);
  for (const spv_parsed_operand_t& operand : std::span(inst.operands, inst.num_operands)) {
    const std::optional<WordKind> kind = kind_of(inst, operand.type);
    if (kind && !untreated(*kind, inst.words[operand.offset]).empty())
      return std::pair(*kind, inst.words[operand.offset]);
  }
  return std::nullopt;
}

spv_result_t add_instruction(void* state, const spv_parsed_instruction_t* parsed) {
  Parsing& parsing = *static_cast<Parsing*>(state);
  const size_t skipped = 1 + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
  parsing.insts.push_back({static_cast<Code>(parsed->opcode),
                           parsed->type_id,
                           parsed->result_id,
                           parsing.rest.first(parsed->num_words).subspan(skipped),
                           {},
                           find_untreated(*parsed)});
  Inst& inst = parsing.insts.back();
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    const size_t at = operand.offset - skipped;
    const bool is_id = operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_SCOPE_ID;
    if (is_id && at < 64) inst.ids |= uint64_t{1} << at;
    if (operand.type == SPV_OPERAND_TYPE_MEMORY_ACCESS && inst.memory_operands < 0)
      inst.memory_operands = static_cast<int>(at);
  }
  parsing.rest = parsing.rest.subspan(parsed->num_words);
  return SPV_SUCCESS;
}

}  // namespace

void Inst::refuse_if_untreated() const {
  if (untreated_word) refuse(untreated(untreated_word->first, untreated_word->second));
}

uint32_t Inst::operator[](size_t index) const {
  if (index >= args.size()) refuse(cat(name(), " with only ", args.size(), " operands"));
  return args[index];
}

std::string Inst::text(size_t index) const {
  std::string text;
  for (const uint32_t word : args.subspan(index)) {
    for (int shift = 0; shift < 32; shift += 8) {
      const char letter = static_cast<char>(word >> shift);
      if (letter == 0) return text;
      text += letter;
    }
  }
  return text;
}

Module::Module(std::span<const uint32_t> words, std::span<const uint32_t> lines, Specialisation specialisation)
    : words_(words), specialisation_(std::move(specialisation)) {
  constexpr size_t kHeaderWords = 5;
  Parsing parsing{words.subspan(kHeaderWords), insts_};
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  const spv_result_t status =
      spvBinaryParse(context, &parsing, words.data(), words.size(), nullptr, add_instruction, nullptr);
  spvContextDestroy(context);
  if (status != SPV_SUCCESS) refuse("a module that SPIRV-Tools cannot parse");
  for (const Inst& inst : insts_) {
    if (inst.result != 0) defs_[inst.result] = &inst;
  }
  global_count_ = std::ranges::find(insts_, Code::OpFunction, &Inst::code) - insts_.begin();
  for (const Inst& inst : globals()) index_global(inst);
  index_functions();
  for (size_t i = 0; source_name_.empty() && lines.size() == insts_.size() && i < lines.size(); ++i)
    insts_[i].location.line = lines[i];
  for (const auto& [id, routine] : routines_) order_blocks(routine);
}

void Module::index_global(const Inst& inst) {
  const auto decorate = [&](Key key, size_t first) {
    decorations_[key].push_back({static_cast<Decoration>(inst[first]), inst.args.subspan(first + 1)});
  };
  const auto apply_group = [&](Key key) {
    const std::vector<Decorated> group = decorations_[{inst[0], kWhole}];
    for (const Decorated& each : group) decorations_[key].push_back(each);
  };
  switch (inst.code) {
    case Code::OpName:
      names_[{inst[0], kWhole}] = inst.text(1);
      return;
    case Code::OpMemberName:
      names_[{inst[0], inst[1]}] = inst.text(2);
      return;
    case Code::OpDecorate:
    case Code::OpDecorateId:
    case Code::OpDecorateString:
      return decorate({inst[0], kWhole}, 1);
    case Code::OpMemberDecorate:
    case Code::OpMemberDecorateString:
      return decorate({inst[0], inst[1]}, 2);
    case Code::OpGroupDecorate:
      for (const Id target : inst.args.subspan(1)) apply_group({target, kWhole});
      return;
    case Code::OpGroupMemberDecorate:
      for (size_t i = 1; i < inst.args.size(); i += 2) apply_group({inst[i], inst[i + 1]});
      return;
    default:
      return;
  }
}

// Returns whether `inst` is only debug information. Lines of other files than the first one named are dropped.
bool Module::track_location(const Inst& inst, Location& location) {
  const auto move_to = [&](Id file, uint32_t line, uint32_t column) {
    const std::string name = def(file).text(0);
    if (source_name_.empty()) source_name_ = name;
    location = name == source_name_ ? Location{line, column} : Location{};
  };
  if (inst.code == Code::OpLine) move_to(inst[0], inst[1], inst[2]);
  if (inst.code == Code::OpNoLine) location = {};
  if (inst.code != Code::OpExtInst && inst.code != Code::OpExtInstWithForwardRefsKHR) {
    return inst.code == Code::OpLine || inst.code == Code::OpNoLine || inst.code == Code::OpNop;
  }
  const std::string set = def(inst[0]).text(0);
  if (set.starts_with("NonSemantic.Shader.DebugInfo.") && inst[1] == NonSemanticShaderDebugInfo100DebugLine) {
    move_to(def(inst[2])[2], static_cast<uint32_t>(bits_of(def(inst[3]))),
            static_cast<uint32_t>(bits_of(def(inst[5]))));
  }
  return set.starts_with("NonSemantic.") || set == "OpenCL.DebugInfo.100" || set == "DebugInfo";
}

void Module::index_functions() {
  Routine* routine = nullptr;
  Block* block = nullptr;
  Location location;
  const auto close_block = [&] {
    if (block == nullptr) return;
    block->terminator = block->body.back();
    block->body.pop_back();
    block = nullptr;
  };
  for (Inst& inst : std::span(insts_).subspan(global_count_)) {
    if (track_location(inst, location)) continue;
    inst.location = location;
    if (inst.code == Code::OpFunction) {
      routine = &routines_[inst.result];
      routine->declaration = &inst;
    } else if (inst.code == Code::OpFunctionParameter) {
      routine->params.push_back(&inst);
    } else if (inst.code == Code::OpFunctionEnd) {
      close_block();
    } else if (inst.code == Code::OpLabel) {
      close_block();
      routine->labels.push_back(inst.result);
      block = &blocks_[inst.result];
      block->label = inst.result;
    } else if (block == nullptr) {
      refuse(cat(inst.name(), " outside a block"));
    } else if (inst.code == Code::OpSelectionMerge || inst.code == Code::OpLoopMerge) {
      block->merge = &inst;
    } else {
      (inst.code == Code::OpPhi ? block->phis : block->body).push_back(&inst);
    }
  }
}

std::vector<SwitchCase> Module::cases_of(const Inst& terminator) const {
  const uint32_t width = type_of(terminator[0])[0];
  const size_t literal_words = width > 32 ? 2 : 1;
  std::vector<SwitchCase> cases;
  for (size_t i = 2; i < terminator.args.size(); i += literal_words + 1) {
    const uint64_t high = literal_words == 2 ? terminator[i + 1] : 0;
    cases.push_back({(terminator[i] | high << 32) & low_bits(static_cast<int>(width)), terminator[i + literal_words]});
  }
  return cases;
}

std::vector<Id> Module::successors(const Block& block) const {
  const Inst& last = *block.terminator;
  std::vector<Id> labels;
  if (last.code == Code::OpBranch) labels = {last[0]};
  if (last.code == Code::OpBranchConditional) labels = {last[1], last[2]};
  if (last.code == Code::OpSwitch) {
    labels = {last[1]};
    for (const SwitchCase& each : cases_of(last)) labels.push_back(each.label);
  }
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return labels;
}

void Module::order_blocks(const Routine& routine) {
  if (routine.labels.empty()) return;
  std::vector<std::pair<Block*, std::vector<Id>>> path;
  std::unordered_set<Id> seen;
  const auto visit = [&](Block& block) {
    seen.insert(block.label);
    path.emplace_back(&block, successors(block));
  };
  visit(blocks_.at(routine.labels[0]));
  for (int finished = 0; !path.empty();) {
    auto& [block, left] = path.back();
    if (left.empty()) {
      block->finished = ++finished;
      path.pop_back();
      continue;
    }
    Block& next = blocks_.at(left.back());
    left.pop_back();
    const bool is_new = !seen.contains(next.label);
    if (is_new || next.finished != 0) ++next.predecessors;
    if (is_new) visit(next);
  }
}

std::vector<const Inst*> Module::globals(Code code) const {
  std::vector<const Inst*> found;
  for (const Inst& inst : globals()) {
    if (inst.code == code) found.push_back(&inst);
  }
  return found;
}

const Inst& Module::def(Id id) const {
  const auto found = defs_.find(id);
  if (found == defs_.end()) refuse(cat("a use of %", id, ", which is not defined"));
  return *found->second;
}

std::string Module::name_of(Id id, uint32_t member) const {
  const auto found = names_.find({id, member});
  if (found == names_.end()) return "";
  // Compilers put dots, brackets and more in names, which would read as paths.
  std::string name = found->second;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (char& c : name) {
    if (!is_digit(c) && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')) c = '_';
  }
  return !name.empty() && is_digit(name[0]) ? cat('_', name) : name;
}

std::span<const Decorated> Module::decorations(Id id, uint32_t member) const {
  const auto found = decorations_.find({id, member});
  return found == decorations_.end() ? std::span<const Decorated>() : found->second;
}

std::optional<uint32_t> Module::find(Id id, Decoration decoration, uint32_t member) const {
  for (const Decorated& each : decorations(id, member)) {
    if (each.decoration == decoration) return each.args.empty() ? 0 : each.args[0];
  }
  return std::nullopt;
}

bool Module::uses(Decoration decoration) const {
  return std::ranges::any_of(decorations_, [&](const auto& entry) {
    return std::ranges::contains(entry.second, decoration, &Decorated::decoration);
  });
}

uint64_t Module::bits_of(const Inst& constant) const {
  if (const std::optional<uint32_t> id = find(constant.result, Decoration::SpecId); id && specialisation_.contains(*id))
    return specialisation_.at(*id);
  if (constant.code == Code::OpConstantTrue || constant.code == Code::OpSpecConstantTrue) return 1;
  if (constant.code != Code::OpConstant && constant.code != Code::OpSpecConstant) return 0;
  const uint64_t high = constant.args.size() > 1 ? constant[1] : 0;
  return (constant[0] | high << 32) & low_bits(static_cast<int>(def(constant.type)[0]));
}

uint32_t Module::constant(Id id, std::string_view role) const {
  const Inst& inst = def(id);
  if (inst.code != Code::OpConstant && inst.code != Code::OpConstantNull) refuse(cat(role, " that is not a constant"));
  return static_cast<uint32_t>(bits_of(inst));
}

}  // namespace lockstep::spirv
