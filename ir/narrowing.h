// Which instructions of a shader may be evaluated in 16 bits.
#pragma once

#include <cstdint>
#include <vector>

namespace lockstep {

// For each function of a shader, by Instr::id(): whether that instruction may be evaluated in 16 bits.
// For a load, phi, call or texture, its result may be rounded; for a store, the value. Empty where nothing may.
// For a call to a builtin, all of its body may.
enum class Narrowing : uint8_t { kNone, kSigned, kUnsigned };  // A float is kSigned.
using NarrowingMap = std::vector<std::vector<Narrowing>>;

}  // namespace lockstep
