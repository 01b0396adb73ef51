// Instructions that the IR has no opcode for, on values that it may have no type for: ray queries, cooperative
// matrices, and what vendors add. Each is a builtin without a body, whose name spells out the SPIR-V instruction:
//
//   OpCooperativeMatrixLoadKHR(OpTypeCooperativeMatrixKHR(f16,3,16,16,0),@0(2),i32,u32,%)
//
// A `call` to it is an unknown function of its arguments. A `foreign` is an effect, in order with all others, whose
// result is unknown; it may have a payload as its variable. A `foreign_access` is that on the memory at its indices.
// A value of a foreign type is an i64 that stands for it, or the bits of a float that the IR has no format for.
//
// The first part is the result's type, or `void`. Each other is the type of the next argument, or one of:
//   =N        a literal                    #(TYPE)  the object `channel`, which has state of its own
//   @N(SIZE)  the pointer, less N indices  &        the payload
//   $(TYPE)   a type as an operand         !(NAME)  a decoration of the result, with any literals
//   %         the memory operands          +SET     a set of extended instructions
//   /N        the instruction gives only this scalar or vector of its result
//   ^(RESULT,PARAMETERS)  a callback; `OpTypePointer(N)` there is the address of a block of N bytes, and
//                         `OpTypePointer(0,N)` of one that is a runtime array with that stride
// Within a type, a number is a constant; `16:s3` is one with a formula (ir/sizes.h), which is 16 by default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace lockstep {

// The `pattern` of a foreign instruction.
enum ForeignTrait : uint8_t {
  kOnlyResult = 1 << 0,    // It changes nothing, so it may go if its result is unused.
  kRunsShaders = 1 << 1,   // Other shaders may run meanwhile, and write any buffer.
  kStartsObject = 1 << 2,  // Its object forgets all that came before.
  kIndependent = 1 << 3,   // With other arguments it may have any other result, so a hash can stand in for it.
};

struct Spelling {
  std::string head;
  std::vector<Spelling> parts = {};

  // The number after the first `skipped` letters of its head, as in "=7" or "16:s3"; 0 if there is none.
  uint32_t number(size_t skipped = 0) const;
  bool operator==(const Spelling&) const = default;
};

std::optional<Spelling> parse_spelling(std::string_view text);
std::string to_string(const Spelling& spelling);

// "u32", "i16x2", "f32" and "bool" are the IR's own types. An `i` has a sign.
struct SignedType {
  Type type;
  bool is_signed = false;
};
std::optional<SignedType> plain_type(const Spelling& type);
Spelling spell(SignedType type);

// A callback is inlined into a loop just before its instruction. While a foreign `again` says so, the loop takes each
// argument from one, and hands the result to another. So a proof covers any number of calls with any arguments.
inline constexpr std::string_view kCallbackAgain = "CallbackAgain";
inline constexpr std::string_view kCallbackArgument = "CallbackArgument";
inline constexpr std::string_view kCallbackResult = "CallbackResult";

inline constexpr std::string_view kMatrixType = "OpTypeCooperativeMatrixKHR";
inline constexpr std::string_view kAccelerationStructureType = "OpTypeAccelerationStructureKHR";

}  // namespace lockstep
