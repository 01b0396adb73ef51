// What an instruction can have beside its opcode, type and sources: flags, permissions, a precision, a clamp, source
// modifiers, and the qualifiers of its variable. The generator, the mutator and the table of reach share this one list.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::fuzz {

struct Trait {
  std::string_view name;  // As in the text form.
  // Whether docs/ir.md gives it a meaning there. The validator may forbid it all the same.
  bool (*has_meaning)(const Shader& shader, const Instr& instr);
  std::function<bool(const Instr&)> is_on;
  std::function<void(Instr&, Random&)> flip;
};

std::span<const Trait> all_traits();

// Flips it if that has a meaning and is valid. An instruction that needs it for defined behaviour keeps it.
bool try_flip(const Trait& trait, const Shader& shader, Instr& instr, Random& random);
// Flips one of those that can be, if any can.
bool flip_any_trait(const Shader& shader, Instr& instr, Random& random);

// Whether a buffer with an element of this size for each lane can be aliased, and no two lanes race.
bool may_alias(const Shader& shader, uint64_t element_bytes);

}  // namespace lockstep::fuzz
