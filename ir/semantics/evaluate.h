// The one definition of what instructions compute, for any domain.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>

#include "ir/instr.h"
#include "ir/sampler.h"
#include "ir/semantics/domain.h"
#include "ir/sizes.h"

namespace lockstep {

using Words = std::array<Word, kMaxComponents>;

// The value of `operand`, given that of its definition: applies the swizzle and the modifiers.
Words read_operand(const Operand& operand, const Words& definition);

// The permissions that an instruction's flags give. kMayNarrow follows from precision instead.
Permissions permissions_of(const InstrData& instr);

// The result, clamp included, of an ALU instruction or a vec. The caller sets the domain's permissions.
Words evaluate_alu(const InstrData& instr, std::span<const Words> sources);
// The same for the classes kLane, kSubgroup and kDerivative.
Words evaluate_across_lanes(SubgroupDomain& domain, const Instr& instr, std::span<const Words> sources);
// Bits 32 * word and up of the mask that a subgroup_*_mask opcode gives.
Word lane_mask_word(SubgroupDomain& domain, Op mask, int word);
Word apply_clamp(Clamp clamp, Word value);

// One step of a reduction or an atomic, and what the first lane of an exclusive scan gets.
Word combine(Op reduction, Word a, Word b, bool flush = false);
uint64_t identity(Op reduction, int width);

// Whether an integer division has a result: SPIR-V makes any other undefined behaviour.
Word can_divide(Op op, Word a, Word b);

// The result of an ALU instruction or vec whose sources are all constants, if it has exactly one.
std::optional<Bits> fold_constants(const Instr& instr);

// The value of a size's formula, given those of its specialisation constants; and the same for their defaults.
Word evaluate_size(Domain& domain, std::span<const SizeStep> steps,
                   const std::function<Word(const Variable&)>& constant);
std::optional<uint64_t> default_size(std::span<const SizeStep> steps);

// What a sampler message asks for, once the target has decoded it. A texel is an unknown function of this, of the
// texture and sampler variables, of `channel`, and for implicit_lod of u, v and r in the rest of the quad.
struct Request {
  Message family;
  // All 32 bits wide: f16 is widened, and a slot that the message lacks is 0.
  std::array<Word, kSlotCount> slots;
  // Whether each slot holds a float. The layer of a message that the target may pack is an integer.
  std::array<bool, kSlotCount> is_float;
  // What a slot that the layout has vacated still holds, where that is not what the target expects; otherwise 0.
  Word residue;

  Word& operator[](Slot slot) { return slots[static_cast<size_t>(slot)]; }
  Word operator[](Slot slot) const { return slots[static_cast<size_t>(slot)]; }
};
Request decode_message(const Instr& tex, const Target& target, std::span<const Words> sources);

}  // namespace lockstep
