// Names, classes, signatures and properties of the opcodes in ir/opcodes.def.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ir/type.h"

namespace lockstep {

enum class Op : uint8_t {
#define ALU(id, ...) k##id,
#define OP(id, ...) k##id,
#include "ir/opcodes.def"
};

enum class OpClass : uint8_t {
  kAlu,
  kLeaf,
  kVector,
  kPhi,
  kCall,
  kLane,
  kSubgroup,
  kDerivative,
  kMemory,
  kTexture,
  kSignal,
  kConstruct,
  kJump,
  kPipeline,
};

enum OpProperty : uint32_t {
  kCommutative = 1 << 0,  // In its first two sources.
  kReducible = 1 << 1,    // May be the operation of a reduction or a scan.
  kArithmetic = 1 << 2,   // Computes with floats, so that float controls apply. A move does not.
  kApproximate = 1 << 3,  // Its result is not specified bit for bit, so it is never folded.
  kPartial = 1 << 4,      // Its result is undefined for some sources.
  kConversion = 1 << 5,
  kHighp = 1 << 6,        // Never evaluated in fewer bits, and its result is highp.
  kLowResult = 1 << 7,    // Never evaluated in fewer bits, but its result is lowp.
  kUnsignedOp = 1 << 8,   // Reads its sources as unsigned.
  kTakesInvert = 1 << 9,  // Its sources may have `invert`.
  kConvergent = 1 << 10,  // May depend on which lanes run it together.
  kEffect = 1 << 11,      // May not be dropped merely because its result is unused.
  kSignedOp = 1 << 12,    // Reads its sources as signed, so its 16-bit form extends their sign.
  kIdempotent = 1 << 13,  // Of a value and itself it gives that value, up to which NaN it is.
  kDivisionOp = 1 << 14,  // An integer division or remainder.
  kBitFieldOp = 1 << 15,  // Its last two sources are an offset and a count.
  kVoteOp = 1 << 16,
  kShuffleOp = 1 << 17,  // Reads one other lane, which its sources or its pattern name.
  kQuadOp = 1 << 18,     // A shuffle within the quad that SPIR-V has an instruction for.
  kFoldOp = 1 << 19,     // A reduction or a scan.
};

struct OpInfo {
  Op op;
  std::string_view name;
  OpClass op_class;
  std::string_view signature;
  int properties;
  std::string_view meaning;  // The formula of an ALU opcode, as text.

  bool has(OpProperty property) const { return (properties & property) != 0; }
  char result_letter() const { return signature[0]; }
  std::string_view source_letters() const { return signature.substr(2); }
};

std::span<const OpInfo> all_ops();
extern const OpInfo kOpTable[];
inline const OpInfo& info(Op op) { return kOpTable[static_cast<size_t>(op)]; }
std::optional<Op> find_op(std::string_view name);

// Whether a signature's letter stands for the instruction's own type T.
bool is_own_type(char letter);
// The one scalar type that a letter stands for, or void if it allows several.
Type fixed_type(char letter);
// Whether a letter allows that scalar type, leaving aside how it must agree with the other letters.
bool letter_allows(char letter, Type type);

}  // namespace lockstep
