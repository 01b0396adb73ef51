// Looks up the attributes of a shader, a variable or a field.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/variable.h"

namespace lockstep {

// Of a local that stands for a phi or another SSA value.
inline constexpr std::string_view kTemporaryAttribute = "spirv.temporary";

// Followed by an axis, this holds the formula of a workgroup size that depends on specialisation constants.
inline constexpr std::string_view kSizeAttribute = "spirv.size.";
// Followed by the number of an array within a variable's type, in preorder, this holds the formula of its length.
inline constexpr std::string_view kLengthAttribute = "spirv.length.";
// An array whose length depends on a specialisation constant was copied element by element.
inline constexpr std::string_view kUnrolledAttribute = "spirv.unrolled";
// Execution modes, each followed by a width. The last has an FPFastMathMode as its value.
inline constexpr std::string_view kPreserveAttribute = "SignedZeroInfNanPreserve.";
inline constexpr std::string_view kDenormalsAttribute = "DenormPreserve.";
inline constexpr std::string_view kRoundingAttribute = "RoundingModeRTE.";
inline constexpr std::string_view kTowardZeroAttribute = "RoundingModeRTZ.";
inline constexpr std::string_view kDefaultMaskAttribute = "FPFastMathDefault.";

// What some loop or function asserts of itself, such as its most iterations.
inline constexpr std::string_view kAssertionAttribute = "Asserts";

// Of a shader that was read from NIR's text: the subgroup sizes that it can have, and each thing that the text leaves
// open.
inline constexpr std::string_view kLeastLanesAttribute = "nir.least_lanes";
inline constexpr std::string_view kMostLanesAttribute = "nir.most_lanes";
inline constexpr std::string_view kAssumedAttribute = "nir.assumes";

inline constexpr std::string_view kUniformBlockAttribute = "spirv.uniform_block";  // Not a storage buffer.
inline constexpr std::string_view kSeparateAttribute = "spirv.separate";           // A texture without a sampler.
inline constexpr std::string_view kImplicitAttribute = "spirv.implicit";           // The module did not declare it.
inline constexpr std::string_view kDeadUseAttribute = "spirv.dead_use";         // The module uses it, but to no effect.
inline constexpr std::string_view kMemoryModelAttribute = "VulkanMemoryModel";  // Of a shader.
// Of a variable or field whose integers stand for values of this type; see ir/foreign.h.
inline constexpr std::string_view kForeignAttribute = "spirv.type";
inline constexpr std::string_view kCapabilitiesAttribute = "spirv.capabilities";
inline constexpr std::string_view kVersionAttribute = "spirv.version";  // The minor one.
inline constexpr std::string_view kFormatAttribute = "Format";
inline constexpr std::string_view kTwoDefaultsAttribute = "spirv.two_defaults";  // Another constant has its id.

const std::string* find_attribute(std::span<const Attribute> attributes, std::string_view name);
inline bool has_attribute(std::span<const Attribute> attributes, std::string_view name) {
  return find_attribute(attributes, name) != nullptr;
}

}  // namespace lockstep
