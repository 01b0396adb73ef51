// What tells apart the failures of a compiler or a driver: the operations that a failure needs.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "fuzz/oracles/coverage.h"
#include "ir/shader.h"

namespace lockstep::fuzz {

// The opcodes that compute something, without those that only carry a value from where it goes wrong to where it shows.
std::set<std::string> computing_opcodes(const Shader& shader);
// The same for a driver, with the kinds of loop. The commonest opcodes count only where there is nothing else.
std::set<std::string> driver_opcodes(const Shader& shader);
// Those of which a step leaves fewer. None if it changes the control flow or adds phis, since it then copies, moves or
// loses whatever is there.
std::set<std::string> rewritten_opcodes(std::span<const uint32_t> before, std::span<const uint32_t> after);

// Likewise for a step that leaves an invalid module: the validator's complaint as one word, without its ids.
std::string broken_rule(std::span<const uint32_t> before, std::span<const uint32_t> after, std::string_view complaint);

// What can be seen of a compiler from outside: which opcodes it has made more or fewer, and put next to each other.
void note_behaviour(Coverage& coverage, std::span<const uint32_t> before, std::span<const uint32_t> after,
                    std::string_view last_flag);

}  // namespace lockstep::fuzz
