// The source text that a module carries for debuggers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::spirv {

// That of the file with this name, from OpSource or DebugSource and what continues them. Empty if there is none.
std::string embedded_source(std::span<const uint32_t> words, std::string_view name);

}  // namespace lockstep::spirv
