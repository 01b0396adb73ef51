// What Lockstep does with each word of the SPIR-V grammar. Import refuses any that has no treatment, export writes back
// those that are carried, and the checker compares those as the table says.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lockstep::spirv {

// clang-format off
enum class WordKind : uint8_t {
  kOpcode, kExtended, kModel, kAddressing, kMemoryModel, kMode, kCapability, kStorageClass, kDim, kImageFormat,
  kDecoration, kBuiltIn, kGroupOperation, kPackedVectorFormat,
  // Masks:
  kImageOperand, kMemoryOperand, kFastMath, kSelectionControl, kLoopControl, kFunctionControl,
};
// clang-format on

enum class Treatment : uint8_t {
  kUnsupported,
  kModelled,
  kNoMeaning,
  // These three ride in an attribute, if they are not part of a type.
  kEqual,      // It must be the same in both modules, cell by cell.
  kGuarantee,  // The driver's to the shader: AFTER may gain it, but not lose it.
  kPromise,    // The shader's to the driver: AFTER may lose it, but not gain it unless it keeps it.
};
constexpr bool is_carried(Treatment treatment) {
  return treatment == Treatment::kEqual || treatment == Treatment::kGuarantee || treatment == Treatment::kPromise;
}

struct GrammarRow {
  WordKind kind;
  Treatment treatment;
  uint32_t bits;
  std::string_view names;  // With blanks between them.
  std::string_view reason;
};
std::span<const GrammarRow> grammar();

Treatment treatment_of(WordKind kind, std::string_view name);
// The bits of a mask that have a treatment, or that have this one.
uint32_t treated_bits(WordKind kind);
uint32_t treated_bits(WordKind kind, Treatment treatment);

// "decoration", "execution mode".
std::string_view to_string(WordKind kind);

}  // namespace lockstep::spirv
