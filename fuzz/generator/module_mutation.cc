#include "fuzz/generator/module_mutation.h"

#include <algorithm>

#include "ir/spirv/grammar.h"
#include "ir/spirv/vocabulary.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using spirv::Code;
using spirv::Decoration;
using spirv::Treatment;
using spirv::WordKind;
using spirv::Words;

constexpr size_t kHeaderWords = 5;

// An instruction without its word count.
struct Line {
  Code code;
  Words args;
};

uint32_t word(auto enumerant) { return static_cast<uint32_t>(enumerant); }

Words text_words(std::string_view text) {
  Words words((text.size() / 4) + 1);
  for (size_t i = 0; i < text.size(); ++i)
    words[i / 4] |= uint32_t{static_cast<unsigned char>(text[i])} << (8 * (i % 4));
  return words;
}

// Where an instruction has a mask, and of what kind.
std::optional<std::pair<WordKind, size_t>> mask_of(Code code) {
  // clang-format off
  switch (code) {
    case Code::OpLoad: return std::pair(WordKind::kMemoryOperand, 3);
    case Code::OpStore: return std::pair(WordKind::kMemoryOperand, 2);
    case Code::OpSelectionMerge: return std::pair(WordKind::kSelectionControl, 1);
    case Code::OpLoopMerge: return std::pair(WordKind::kLoopControl, 2);
    case Code::OpFunction: return std::pair(WordKind::kFunctionControl, 2);
    case Code::OpImageWrite: return std::pair(WordKind::kImageOperand, 3);
    case Code::OpImageSampleImplicitLod: case Code::OpImageSampleExplicitLod: case Code::OpImageFetch:
    case Code::OpImageRead: return std::pair(WordKind::kImageOperand, 4);
    case Code::OpImageSampleDrefImplicitLod: case Code::OpImageSampleDrefExplicitLod: case Code::OpImageGather:
    case Code::OpImageDrefGather: return std::pair(WordKind::kImageOperand, 5);
    default: return std::nullopt;
  }
  // clang-format on
}

// What one change means when it is made, and when it is undone.
struct Change {
  std::string text;
  bool matters = false;
  bool undoing_matters = false;
  std::vector<std::string> variables = {};  // If there are any, it matters only where one of them is used.
};

class Mutator {
 public:
  Mutator(const Words& module, Random& random)
      : header_(module.begin(), module.begin() + kHeaderWords), random_(random) {
    for (size_t at = kHeaderWords; at < module.size(); at += module[at] >> 16) {
      const auto args = std::span(module).subspan(at + 1, (module[at] >> 16) - 1);
      lines_.push_back({static_cast<Code>(module[at] & 0xffff), {args.begin(), args.end()}});
    }
  }

  // So that the validator lets more of the changes through.
  void enable_features() {
    using enum spirv::Capability;
    for (const auto capability : {SampleRateShading, ShaderNonUniform, DenormPreserve, DenormFlushToZero,
                                  SignedZeroInfNanPreserve, RoundingModeRTE, StorageImageExtendedFormats, MinLod,
                                  ImageGatherExtended, SampleMaskPostDepthCoverage, FloatControls2, SampledCubeArray})
      lines_.insert(lines_.begin(), {Code::OpCapability, {word(capability)}});
    for (const char* name : {"SPV_EXT_descriptor_indexing", "SPV_KHR_float_controls", "SPV_KHR_float_controls2",
                             "SPV_KHR_post_depth_coverage", "SPV_KHR_no_integer_wrap_decoration",
                             "SPV_KHR_subgroup_uniform_control_flow", "SPV_KHR_maximal_reconvergence"})
      insert_after(Code::OpCapability, {Code::OpExtension, text_words(name)});
  }

  Words words() const {
    Words all = header_;
    for (const Line& line : lines_) {
      all.push_back(static_cast<uint32_t>((line.args.size() + 1) << 16) | word(line.code));
      all.append_range(line.args);
    }
    return all;
  }

  // Nothing if none of its tries was valid.
  std::optional<Change> change() {
    constexpr std::array kKinds = {&Mutator::decorate_variable, &Mutator::decorate_variable, &Mutator::decorate_member,
                                   &Mutator::decorate_result,   &Mutator::decorate_result,   &Mutator::alter_decoration,
                                   &Mutator::add_mode,          &Mutator::alter_mask,        &Mutator::alter_type,
                                   &Mutator::alter_opcode};
    const std::vector<Line> start = lines_;
    const auto kind = random_.pick(kKinds);
    for (int attempt = 0; attempt < 6; ++attempt, lines_ = start) {
      std::optional<Change> made = (this->*kind)();
      if (made && spirv::validate_module(words(), "")) return made;
    }
    return std::nullopt;
  }

 private:
  Line* pick(auto is_wanted) {
    std::vector<Line*> all;
    for (Line& line : lines_) {
      if (is_wanted(line)) all.push_back(&line);
    }
    return all.empty() ? nullptr : random_.pick(all);
  }

  Line* pick(Code code) {
    return pick([&](const Line& line) { return line.code == code; });
  }

  void insert_after(Code code, Line line) {
    lines_.insert(std::ranges::find(lines_.rbegin(), lines_.rend(), code, &Line::code).base(), std::move(line));
  }

  void annotate(Line line) {
    const auto is_type = [](const Line& each) {
      return std::string_view(spv::OpToString(each.code)).starts_with("OpType");
    };
    lines_.insert(std::ranges::find_if(lines_, is_type), std::move(line));
  }

  const Line* definition(uint32_t type) const {
    const auto found = std::ranges::find_if(lines_, [&](const Line& line) {
      return std::string_view(spv::OpToString(line.code)).starts_with("OpType") && line.args[0] == type;
    });
    return found != lines_.end() ? &*found : nullptr;
  }

  // The scalar, image or struct that a variable's type comes down to.
  const Line& innermost(uint32_t type) const {
    const Line& line = *definition(type);
    if (line.code == Code::OpTypePointer) return innermost(line.args[2]);
    constexpr std::array kWrappers = {Code::OpTypeArray, Code::OpTypeRuntimeArray, Code::OpTypeVector,
                                      Code::OpTypeMatrix, Code::OpTypeSampledImage};
    return std::ranges::contains(kWrappers, line.code) ? innermost(line.args[1]) : line;
  }

  std::string name_of(uint32_t id) const {
    for (const Line& line : lines_) {
      if (line.code != Code::OpName || line.args[0] != id) continue;
      std::string name = spirv::to_bytes(std::span(line.args).subspan(1));
      return name.substr(0, name.find('\0'));
    }
    return cat('%', id);
  }

  bool has(const Line& wanted, size_t count) const {
    return std::ranges::any_of(lines_, [&](const Line& line) {
      return line.code == wanted.code && line.args.size() >= count &&
             std::ranges::equal(std::span(line.args).first(count), std::span(wanted.args).first(count));
    });
  }

  // Mostly one that has a treatment, since few of the others are valid anywhere.
  template <typename Enum>
  Enum any_of(WordKind kind, const char* (*to_text)(Enum)) {
    while (true) {
      const auto value = static_cast<Enum>(random_.below(random_.chance(90) ? 64 : spirv::kEnumerantsEnd));
      const std::string_view name = to_text(value);
      if (name != "Unknown" && (treatment_of(kind, name) != Treatment::kUnsupported || random_.chance(25)))
        return value;
    }
  }

  std::optional<Change> decorate(Line line, Decoration decoration, const std::string& target) {
    using enum Decoration;
    const std::string name = spv::DecorationToString(decoration);
    line.args.push_back(word(decoration));
    if (has(line, line.args.size())) return std::nullopt;
    if (decoration == FPFastMathMode) line.args.push_back(random_.below(16) | (random_.below(8) << 16));
    if (decoration == Index || decoration == Component || decoration == InputAttachmentIndex) line.args.push_back(1);
    if (decoration == XfbBuffer || decoration == XfbStride || decoration == FPRoundingMode) line.args.push_back(0);
    annotate(std::move(line));
    const bool is_unsupported = treatment_of(WordKind::kDecoration, name) == Treatment::kUnsupported;
    return Change{cat(name, " on ", target), is_unsupported, is_unsupported};
  }

  std::optional<Change> decorate_variable() {
    using enum spirv::StorageClass;
    const Line* picked = pick([](const Line& line) { return line.code == Code::OpVariable; });
    if (picked == nullptr) return std::nullopt;
    const Line variable = *picked;
    const auto storage = static_cast<spirv::StorageClass>(variable.args[2]);
    const Decoration decoration = any_of(WordKind::kDecoration, spv::DecorationToString);
    // An integer is flat whatever it says.
    const Line type = innermost(variable.args[0]);
    const bool may_interpolate = type.code == Code::OpTypeFloat && type.args[1] != 64;
    const bool is_coherent_anyway = has_member_with(type.args[0], Decoration::Coherent);
    std::optional<Change> change =
        decorate({Code::OpDecorate, {variable.args[1]}}, decoration, name_of(variable.args[1]));
    if (!change || change->matters) return change;

    const Treatment treatment = treatment_of(WordKind::kDecoration, spv::DecorationToString(decoration));
    const bool is_varying =
        (storage == Input || storage == Output) && (may_interpolate || decoration != Decoration::Flat);
    change->matters = treatment == Treatment::kEqual && is_varying;
    change->undoing_matters = change->matters || (decoration == Decoration::Invariant && storage == Output) ||
                              (decoration == Decoration::Coherent && storage == StorageBuffer && !is_coherent_anyway);
    change->variables = {name_of(variable.args[1])};
    return change;
  }

  bool has_member_with(uint32_t type, Decoration decoration) const {
    return std::ranges::any_of(lines_, [&](const Line& line) {
      return line.code == Code::OpMemberDecorate && line.args[0] == type && line.args[2] == word(decoration);
    });
  }

  std::optional<Change> decorate_member() {
    const Line* type = pick([](const Line& line) { return line.code == Code::OpTypeStruct && line.args.size() > 1; });
    if (type == nullptr) return std::nullopt;
    const uint32_t member = random_.below(type->args.size() - 1);
    return decorate({Code::OpMemberDecorate, {type->args[0], member}},
                    any_of(WordKind::kDecoration, spv::DecorationToString),
                    cat("member ", member, " of ", name_of(type->args[0])));
  }

  std::optional<Change> decorate_result() {
    using enum Decoration;
    constexpr std::array kOfResults = {RelaxedPrecision, RelaxedPrecision, NoContraction, NoContraction,
                                       FPFastMathMode,   NonUniform,       NoSignedWrap,  NoUnsignedWrap,
                                       FPRoundingMode,   Uniform};
    bool in_function = false;
    const Line* line = pick([&](const Line& each) {
      bool has_result = false;
      bool has_type = false;
      spv::HasResultAndType(each.code, &has_result, &has_type);
      in_function |= each.code == Code::OpFunction;
      return in_function && has_result && has_type;
    });
    return decorate({Code::OpDecorate, {line->args[1]}}, random_.pick(kOfResults),
                    cat(spv::OpToString(line->code), ' ', name_of(line->args[1])));
  }

  std::optional<Change> alter_decoration() {
    Line* line =
        pick([](const Line& each) { return each.code == Code::OpDecorate || each.code == Code::OpMemberDecorate; });
    if (line == nullptr) return std::nullopt;
    const size_t at = line->code == Code::OpDecorate ? 1 : 2;
    const std::string text =
        cat(spv::DecorationToString(static_cast<Decoration>(line->args[at])), " of ", name_of(line->args[0]));
    if (line->args.size() == at + 1) {
      lines_.erase(lines_.begin() + (line - lines_.data()));
      return Change{"no " + text};
    }
    uint32_t& literal = line->args.back();
    literal = random_.chance(50) ? (2 * literal) + (literal == 0 ? 1 : 0) : literal + (4 << random_.below(3));
    return Change{"another " + text};
  }

  std::optional<Change> add_mode() {
    using enum spirv::ExecutionMode;
    constexpr std::array kWithWidth = {DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE,
                                       RoundingModeRTZ};
    constexpr std::array kOfLanes = {SubgroupUniformControlFlowKHR, MaximallyReconvergesKHR, PostDepthCoverage};
    auto mode = any_of(WordKind::kMode, spv::ExecutionModeToString);
    if (random_.chance(50)) mode = random_.chance(75) ? random_.pick(kWithWidth) : random_.pick(kOfLanes);
    Line line{Code::OpExecutionMode, {pick(Code::OpEntryPoint)->args[1], word(mode)}};
    if (std::ranges::contains(kWithWidth, mode)) line.args.push_back(random_.chance(75) ? 32 : 16);
    if (has(line, line.args.size())) return std::nullopt;
    insert_after(Code::OpEntryPoint, std::move(line));
    if (mode == RoundingModeRTZ)
      lines_.insert(lines_.begin(), {Code::OpCapability, {word(spirv::Capability::RoundingModeRTZ)}});

    const std::string name = spv::ExecutionModeToString(mode);
    const Treatment treatment = treatment_of(WordKind::kMode, name);
    const bool is_fixed = treatment == Treatment::kEqual || treatment == Treatment::kUnsupported;
    return Change{"the mode " + name, is_fixed || treatment == Treatment::kPromise,
                  is_fixed || treatment == Treatment::kGuarantee};
  }

  // A bit that takes an operand gets some constant, which the validator then judges.
  std::optional<Change> alter_mask() {
    const bool of_image = random_.chance(50);
    Line* line = pick([&](const Line& each) {
      return mask_of(each.code) && (mask_of(each.code)->first == WordKind::kImageOperand) == of_image;
    });
    if (line == nullptr) return std::nullopt;
    const auto [kind, at] = *mask_of(line->code);
    line->args.resize(std::max(line->args.size(), at + 1));
    const uint32_t bit = 1U << random_.below(of_image ? 15 : (kind == WordKind::kLoopControl ? 9 : 6));
    if (bit <= line->args[at]) return std::nullopt;
    line->args[at] |= bit;
    const Line* constant =
        pick([](const Line& each) { return each.code == Code::OpConstant || each.code == Code::OpConstantComposite; });
    if (of_image && bit <= 0x80 && constant != nullptr) line->args.push_back(constant->args[1]);
    if ((kind == WordKind::kLoopControl && bit >= 8) || (kind == WordKind::kMemoryOperand && bit == 2))
      line->args.push_back(4);
    // Import never looks at code that nothing reaches, and a hint means nothing, so only a promise is sure to count.
    const bool is_entry = line->code == Code::OpFunction && line->args[1] == pick(Code::OpEntryPoint)->args[1];
    return Change{cat(to_string(kind), ' ', hex(bit), " on ", spv::OpToString(line->code)),
                  is_entry && (treated_bits(kind, Treatment::kPromise) & bit) != 0};
  }

  std::optional<Change> alter_type() {
    Line* image = pick(Code::OpTypeImage);
    Change change{"the other sign for integers", true, true};
    if (image != nullptr && random_.chance(70)) {
      constexpr std::array<std::pair<size_t, uint32_t>, 3> kFields = {
          {{2, 4}, {4, 2}, {7, 40}}};  // Dim, Arrayed, Format.
      const auto [at, count] = random_.pick(kFields);
      image->args[at] = (image->args[at] + 1 + random_.below(count - 1)) % count;
      change.text = "another image type";
    } else {
      image = nullptr;
      for (Line& line : lines_) {
        if (line.code == Code::OpTypeInt) line.args[2] ^= 1;
      }
    }
    for (const Line& line : lines_) {
      if (line.code != Code::OpVariable) continue;
      const Line& type = innermost(line.args[0]);
      const bool is_located = has({Code::OpDecorate, {line.args[1], word(Decoration::Location)}}, 2);
      const bool has_sign = type.code == Code::OpTypeImage ? innermost(type.args[1]).code == Code::OpTypeInt
                                                           : type.code == Code::OpTypeInt && is_located;
      if (image != nullptr ? &type == image : has_sign) change.variables.push_back(name_of(line.args[1]));
    }
    change.matters = change.undoing_matters = !change.variables.empty();
    return change;
  }

  // Opcodes that stand near each other in the grammar mostly take the same operands.
  std::optional<Change> alter_opcode() {
    Line* line = pick([](const Line& each) {
      return (each.code >= Code::OpConvertFToU && each.code <= Code::OpAtomicXor) ||
             (each.code >= Code::OpGroupNonUniformElect && each.code <= Code::OpGroupNonUniformQuadSwap) ||
             each.code == Code::OpExtInst;
    });
    if (line == nullptr) return std::nullopt;
    const std::string name = spv::OpToString(line->code);
    const uint32_t step = random_.chance(50) ? 1 + random_.below(4) : -1 - random_.below(4);
    if (line->args.size() == 4 && line->code != Code::OpExtInst && random_.chance(40)) {
      std::swap(line->args[2], line->args[3]);
      return Change{"the operands of " + name + " swapped"};
    }
    if (line->code == Code::OpExtInst) {
      line->args[3] += step;
    } else {
      line->code = static_cast<Code>(word(line->code) + step);
    }
    return Change{"another opcode for " + name};
  }

  Words header_;
  std::vector<Line> lines_;
  Random& random_;
};

}  // namespace

std::optional<ModulePair> mutate_module(const spirv::Words& module, Random& random) {
  Mutator mutator(module, random);
  mutator.enable_features();
  for (uint32_t more = random.below(3); more > 0; --more) mutator.change();
  const Words before = mutator.words();
  const std::optional<Change> change = mutator.change();
  if (!change || !spirv::validate_module(before, "")) return std::nullopt;

  const bool undoes = random.chance(50);
  ModulePair pair{before, mutator.words(), cat("only ", undoes ? "BEFORE" : "AFTER", " has ", change->text)};
  if (undoes) std::swap(pair.before, pair.after);
  if (undoes ? change->undoing_matters : change->matters) {
    pair.is_significant = change->variables.empty();
    pair.significant_if_used = change->variables;
  }
  return pair;
}

}  // namespace lockstep::fuzz
