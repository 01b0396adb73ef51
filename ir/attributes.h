// Looks up the attributes of a shader, a variable or a field.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/variable.h"

namespace lockstep {

// Of a local that stands for a phi or another SSA value.
inline constexpr std::string_view kTemporaryAttribute = "spirv.temporary";

const std::string* find_attribute(std::span<const Attribute> attributes, std::string_view name);
inline bool has_attribute(std::span<const Attribute> attributes, std::string_view name) {
  return find_attribute(attributes, name) != nullptr;
}

}  // namespace lockstep
