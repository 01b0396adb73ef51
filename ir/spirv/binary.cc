#include "ir/spirv/binary.h"

#include <array>
#include <bit>
#include <cstring>
#include <unordered_set>

#include "support/lazy_library.h"
#include "support/limits.h"
#include "support/strings.h"

LOCKSTEP_BEGIN_LAZY_LIBRARY
#include <spirv-tools/libspirv.hpp>
LOCKSTEP_END_LAZY_LIBRARY

namespace lockstep::spirv {
namespace {

constexpr uint32_t kMagic = 0x07230203;
constexpr size_t kHeaderWords = 5;
// A module also spends instructions on types, labels and decorations.
constexpr size_t kMaxModuleInstructions = 2 * kMaxInstructions;

// By minor version.
constexpr std::array kCoreTargets = {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                     SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5,
                                     SPV_ENV_UNIVERSAL_1_6};
constexpr std::array kVulkanTargets = {SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1,           SPV_ENV_VULKAN_1_1,
                                       SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2,
                                       SPV_ENV_VULKAN_1_3};

struct Library {
  Library() { [[maybe_unused]] static const bool kLoaded = (load_library("libSPIRV-Tools.so"), true); }
};

// SPIRV-Tools, remembering its first complaint.
struct Tools : Library {
  explicit Tools(spv_target_env target) : tools(target) {
    tools.SetMessageConsumer(
        [this](spv_message_level_t level, const char*, const spv_position_t& at, const char* text) {
          if (level > SPV_MSG_ERROR || !complaint.empty()) return;
          complaint = trim(text);
          position = at;
        });
  }

  spvtools::SpirvTools tools;
  std::string complaint;
  spv_position_t position{};
};

Result<Words> assemble_as(size_t minor, std::string_view text, std::string_view name) {
  Tools assembler(kCoreTargets[minor]);
  Words words;
  if (assembler.tools.Assemble(text.data(), text.size(), &words)) return words;
  return fail(
      cat(name, ':', assembler.position.line + 1, ':', assembler.position.column + 1, ": ", assembler.complaint));
}

size_t count_instructions(std::span<const uint32_t> words) {
  size_t count = 0;
  for (size_t at = kHeaderWords; at < words.size() && words[at] >> 16 != 0; at += words[at] >> 16) ++count;
  return count;
}

// The validator of SPIRV-Tools 2026.2 crashes on an OpImage whose operand has no type.
bool has_untyped_image(spvtools::SpirvTools& tools, std::span<const uint32_t> words) {
  constexpr uint16_t kOpImage = 100;
  std::unordered_set<uint32_t> typed;
  bool found = false;
  const auto skip_header = [](spv_endianness_t, const spv_parsed_header_t&) { return SPV_SUCCESS; };
  const auto look = [&](const spv_parsed_instruction_t& inst) {
    found |= inst.opcode == kOpImage && !typed.contains(inst.words[3]);
    if (inst.type_id != 0) typed.insert(inst.result_id);
    return SPV_SUCCESS;
  };
  return tools.Parse(Words(words.begin(), words.end()), skip_header, look) && found;
}

}  // namespace

Result<Words> from_bytes(std::string_view bytes, std::string_view name) {
  if (bytes.empty()) return fail(cat(name, ": the file is empty"));
  Words words(bytes.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
  if (words.empty() || (words[0] != kMagic && words[0] != std::byteswap(kMagic))) {
    return fail(cat(name, ": not SPIR-V: it does not start with the magic number ", hex(kMagic, 8)));
  }
  if (bytes.size() % 4 != 0 || words.size() < kHeaderWords) {
    return fail(cat(name, ": the module is cut short after ", bytes.size(), " bytes"));
  }
  if (words[0] != kMagic) {
    for (uint32_t& word : words) word = std::byteswap(word);
  }
  return words;
}

std::string to_bytes(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

Result<Words> assemble(std::string_view text, std::string_view name) {
  for (size_t minor = 0; minor < kCoreTargets.size(); ++minor) {
    if (text.contains(cat("; Version: 1.", minor))) return assemble_as(minor, text, name);
  }
  for (size_t minor = 0; minor + 1 < kCoreTargets.size(); ++minor) {
    Result<Words> words = assemble_as(minor, text, name);
    if (words && validate_module(*words, name)) return words;
  }
  return assemble_as(kCoreTargets.size() - 1, text, name);
}

std::vector<uint32_t> instruction_lines(std::string_view text) {
  std::vector<uint32_t> lines;
  uint32_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (trim(line).starts_with("Op") || trim(line).starts_with('%')) lines.push_back(number);
  }
  return lines;
}

Result<std::string> disassemble(std::span<const uint32_t> words) {
  Tools disassembler(kCoreTargets.back());
  std::string text;
  constexpr uint32_t kStyle = SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  if (!disassembler.tools.Disassemble(words.data(), words.size(), &text, kStyle)) return fail(disassembler.complaint);
  return text;
}

Result<> validate_module(std::span<const uint32_t> words, std::string_view name, Rules rules) {
  if (words.size() < kHeaderWords || words[0] != kMagic) return fail(cat(name, ": not SPIR-V"));
  const uint32_t major = (words[1] >> 16) & 0xff;
  const uint32_t minor = (words[1] >> 8) & 0xff;
  if (major != 1 || minor >= kCoreTargets.size()) {
    return fail(cat(name, ": SPIR-V ", major, '.', minor, " is not a version that Lockstep reads (1.0 to 1.6)"));
  }
  if (count_instructions(words) > kMaxModuleInstructions)
    return fail(cat(name, ": the module has more than the limit of ", kMaxModuleInstructions, " instructions"));
  Tools validator(rules == Rules::kVulkan ? kVulkanTargets[minor] : kCoreTargets[minor]);
  if (has_untyped_image(validator.tools, words))
    return fail(cat(name, ": invalid SPIR-V: an OpImage of what is not a value"));
  spvtools::ValidatorOptions options;
  // These are optional features of a device, which a module may count on.
  options.SetScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  options.SetAllowOffsetTextureOperand(true);
  if (validator.tools.Validate(words.data(), words.size(), options)) return {};
  return fail(cat(name, ": invalid SPIR-V: ", validator.complaint));
}

std::string tools_version() {
  const Library library;
  return spvSoftwareVersionDetailsString();
}

}  // namespace lockstep::spirv
