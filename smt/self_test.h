// Lets a fuzzer compare the solver's idea of an opcode with the interpreter's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::smt {

// Evaluates one ALU opcode on special and random values chosen by `seed`. Says where the two disagree, if they do.
std::optional<std::string> find_opcode_disagreement(uint64_t seed);

}  // namespace lockstep::smt
