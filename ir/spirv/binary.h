// SPIR-V as words: to and from bytes and assembly text, and SPIRV-Tools' verdict on it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep::spirv {

using Words = std::vector<uint32_t>;

// Whose rules a module must follow: only SPIR-V's own, or those of the first Vulkan that takes its version too.
enum class Rules : uint8_t { kCore, kVulkan };

// In either byte order. Here and below, `name` is the file that messages blame.
Result<Words> from_bytes(std::string_view bytes, std::string_view name);
std::string to_bytes(std::span<const uint32_t> words);

// The version is that of the "; Version:" comment which a disassembly starts with, or else the first that is valid.
Result<Words> assemble(std::string_view text, std::string_view name);
// The lines of that text on which an instruction starts.
std::vector<uint32_t> instruction_lines(std::string_view text);
Result<std::string> disassemble(std::span<const uint32_t> words);

Result<> validate_module(std::span<const uint32_t> words, std::string_view name, Rules rules = Rules::kCore);

// The release of SPIRV-Tools in use.
std::string tools_version();

}  // namespace lockstep::spirv
