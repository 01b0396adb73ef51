// The value domain over which opcodes have their meaning: lanes of bits in the interpreter, terms in the checker.
#pragma once

#include <cstdint>

#include "ir/instr.h"
#include "ir/semantics/primitive.h"

namespace lockstep {

class Domain;

// One scalar in every lane. What `id` stands for is up to the domain.
struct Word {
  Domain* domain = nullptr;
  uint32_t id = 0;
  int width = 0;
};

// What an instruction lets a compiler do with one float primitive.
using Permissions = uint16_t;
enum Permission : Permissions {
  kMayContract = kAllowContract,
  kMayReassociate = kAllowReassociate,
  kMayUseReciprocal = kAllowReciprocal,
  kMayTransform = kAllowTransform,
  kMayFollowFormula = kAllowFormula,  // Be only as accurate as Vulkan's table asks.
  kMayRewrite = kMayContract | kMayReassociate | kMayUseReciprocal | kMayTransform | kMayFollowFormula,

  kMayIgnoreNan = kAllowNoNan,
  kMayIgnoreInf = kAllowNoInf,
  kMayIgnoreZeroSign = kAllowNoSignedZero,
  kMayIgnoreSpecials = kMayIgnoreNan | kMayIgnoreInf | kMayIgnoreZeroSign,

  kMayNarrow = 1 << 8,      // Round its sources and result to 16 bits. On an f2fmp: not round after all.
  kMayPickEither = 1 << 9,  // kFMin, kFMax, kFSat: either operand, if one is a NaN.
};
constexpr bool permits(Permissions given, int all_of) { return (given & all_of) == all_of; }

// Which lanes a reduction or scan combines: the active ones, in lane order.
struct Fold {
  Op kind;       // reduce, inclusive_scan or exclusive_scan.
  Op reduction;  // See combine() and identity() in ir/semantics/evaluate.h.
  int cluster;   // 0 for the whole subgroup. Undefined where it exceeds the subgroup.
  bool flush;
};

class Domain {
 public:
  // Those of the instruction being evaluated. They apply to float arithmetic, folds and derivatives.
  Permissions permissions = 0;

  virtual ~Domain() = default;

  virtual Word constant(int width, uint64_t bits) = 0;
  // Sources that the primitive does not take are empty words.
  virtual Word apply(Prim prim, int width, Word a, Word b, Word c) = 0;
  // `natural` where `condition` holds. Elsewhere any value at all, of which `natural` is one.
  virtual Word defined_if(Word condition, Word natural) = 0;
};

// A domain that also knows about the other lanes, and which of them run the current instruction.
class SubgroupDomain : public Domain {
 public:
  // All 32 bits wide.
  virtual Word lane() = 0;
  virtual Word subgroup_size() = 0;
  // Bits 32 * word and up of the set of active lanes in which `condition` holds.
  virtual Word ballot(Word condition, int word) = 0;
  // Whether `condition` holds in some active lane.
  virtual Word any(Word condition);
  // `value` in the first active lane.
  virtual Word read_first(Word value) = 0;
  // `value` in lane `index` where that lane is active; otherwise unspecified, which the caller deals with.
  virtual Word read_lane(Word value, Word index) = 0;
  // Whether lane `index` exists and is active.
  virtual Word is_active(Word index) = 0;
  virtual Word fold(const Fold& fold, Word value) = 0;
  // Undefined where a lane of the quad is inactive.
  virtual Word derivative(Op op, Word value) = 0;
};

}  // namespace lockstep
