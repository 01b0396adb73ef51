#include "fuzz/driver/features.h"

#include <algorithm>
#include <array>

#include "support/strings.h"

namespace lockstep::device {
namespace {

struct Row {
  std::string_view word;  // A capability, an extension of SPIR-V, or an opcode.
  std::string_view name;  // Empty if every device has it.
  std::string_view amber = {};
  std::string_view extension = {};
};

constexpr std::string_view kSmallTypes = "VK_KHR_shader_float16_int8";
constexpr std::string_view kBytes = "VK_KHR_8bit_storage";
constexpr std::string_view kHalves = "VK_KHR_16bit_storage";

constexpr auto kRows = std::to_array<Row>({
    {"Shader", ""},
    {"Matrix", ""},
    {"DerivativeControl", ""},
    {"ImageQuery", ""},
    {"GroupNonUniform", ""},
    {"Float64", "shaderFloat64", "shaderFloat64"},
    {"Int64", "shaderInt64", "shaderInt64"},
    {"Int16", "shaderInt16", "shaderInt16"},
    {"Int8", "shaderInt8", "Float16Int8Features.shaderInt8", kSmallTypes},
    {"Float16", "shaderFloat16", "Float16Int8Features.shaderFloat16", kSmallTypes},
    {"StorageBuffer8BitAccess", "storageBuffer8BitAccess", "Storage8BitFeatures.storageBuffer8BitAccess", kBytes},
    {"UniformAndStorageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess",
     "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess", kBytes},
    {"StorageBuffer16BitAccess", "storageBuffer16BitAccess", "Storage16BitFeatures.storageBuffer16BitAccess", kHalves},
    {"UniformAndStorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess",
     "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess", kHalves},
    {"VulkanMemoryModel", "vulkanMemoryModel", "VulkanMemoryModelFeatures.vulkanMemoryModel",
     "VK_KHR_vulkan_memory_model"},
    {"VariablePointers", "variablePointers", "VariablePointerFeatures.variablePointers"},
    {"VariablePointersStorageBuffer", "variablePointersStorageBuffer",
     "VariablePointerFeatures.variablePointersStorageBuffer"},
    {"DemoteToHelperInvocation", "shaderDemoteToHelperInvocation", "", "VK_EXT_shader_demote_to_helper_invocation"},
    {"GroupNonUniformVote", "VK_SUBGROUP_FEATURE_VOTE_BIT", "SubgroupSupportedOperations.vote"},
    {"GroupNonUniformArithmetic", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", "SubgroupSupportedOperations.arithmetic"},
    {"GroupNonUniformBallot", "VK_SUBGROUP_FEATURE_BALLOT_BIT", "SubgroupSupportedOperations.ballot"},
    {"GroupNonUniformShuffle", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT", "SubgroupSupportedOperations.shuffle"},
    {"GroupNonUniformShuffleRelative", "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
     "SubgroupSupportedOperations.shuffleRelative"},
    {"GroupNonUniformClustered", "VK_SUBGROUP_FEATURE_CLUSTERED_BIT", "SubgroupSupportedOperations.clustered"},
    {"GroupNonUniformQuad", "VK_SUBGROUP_FEATURE_QUAD_BIT", "SubgroupSupportedOperations.quad"},
    {"\"SPV_KHR_maximal_reconvergence\"", "shaderMaximalReconvergence", "", "VK_KHR_shader_maximal_reconvergence"},
    // Without it the result is undefined if an operand is negative.
    {"SRem", "maintenance8"},
    {"SMod", "maintenance8"},
});

// One of 8, 16 or 64 bits, but for a double.
bool has_extended_type(const fuzz::assembly::Listing& module, const fuzz::assembly::Line& line) {
  const fuzz::assembly::Line* type = module.definition(line.operands[0]);
  if (type->is("TypeVector")) type = module.definition(type->operands[0]);
  return (type->is("TypeInt") && type->operands[0] != "32") || (type->is("TypeFloat") && type->operands[0] == "16");
}

}  // namespace

std::vector<Feature> features_of(const fuzz::assembly::Listing& module) {
  std::vector<Feature> features;
  const auto add = [&](Feature feature) {
    if (!feature.name.empty() && !std::ranges::contains(features, feature.name, &Feature::name))
      features.push_back(std::move(feature));
  };
  for (const fuzz::assembly::Line& line : module.lines) {
    const auto* row =
        std::ranges::find(kRows, line.is_any({"Capability", "Extension"}) ? line.operands[0] : line.opcode, &Row::word);
    if (row != kRows.end()) {
      add({std::string(row->name), row->amber, row->extension});
    } else if (line.is("Capability")) {
      add({cat("the capability ", line.operands[0])});
    } else if (line.opcode.starts_with("GroupNonUniform") && has_extended_type(module, line)) {
      add({"shaderSubgroupExtendedTypes", "ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes",
           "VK_KHR_shader_subgroup_extended_types"});
    }
  }
  return features;
}

}  // namespace lockstep::device
