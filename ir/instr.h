// Instructions, their operands, and the regions that hold them.
//
// A function is a tree. A region is a list of instructions that ends in exactly one jump; a construct (if, switch,
// loop, block) is an instruction that holds regions. An arm of an `if` simply ends in a `break` to that `if`, and a
// loop's body in a `continue`. The phis directly after a construct take one source for each break to it; the phis at
// the start of a loop's body take one for entering the loop and one for each continue. A value may be used wherever it
// dominates, also after the loop that defines it. Lanes that enter a construct together and break to its end
// reconverge there, and those that continue a loop reconverge at its start.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/opcode.h"
#include "ir/type.h"
#include "support/result.h"
#include "support/small_vector.h"

namespace lockstep {

class Function;
class Instr;
class Region;
struct Variable;
enum class Message : uint8_t;

using Swizzle = std::array<uint8_t, kMaxComponents>;
// The bit pattern of each component; unused ones are 0.
using Bits = std::array<uint64_t, kMaxComponents>;

// A read of a value. Any source may have a swizzle. Only float sources of ALU instructions have `abs` and `neg`
// (applied in that order; never on a bit cast). Only those of kTakesInvert opcodes and an if's condition have `invert`.
struct Operand {
  Instr* def = nullptr;
  Swizzle swizzle = {0, 1, 2, 3};  // Entries beyond `components` keep these values.
  uint8_t components = 0;
  bool abs = false;
  bool neg = false;
  bool invert = false;

  Operand() = default;
  // All of `value`, as it is.
  Operand(Instr* value);

  Type type() const;
  bool has_modifier() const { return abs || neg || invert; }
  // Reads all of `def`, in order and unmodified.
  bool is_plain() const;
  // Components of this operand: result[c] = (*this)[pick[c]].
  Operand select(const Swizzle& pick, int count) const;
  Operand component(int index) const { return splat(index, 1); }
  Operand splat(int index, int count) const;
  // What this operand reads if `def` is a plain copy of `inner`: composes swizzles and modifiers.
  Operand through(const Operand& inner) const;
  // Its value, swizzle and modifiers applied. `def` must be a constant.
  Bits constant_bits() const;
  bool operator==(const Operand&) const = default;
};

using Operands = SmallVector<Operand, 3>;

// Source `index` of `user`.
struct Use {
  Instr* user;
  uint32_t index;
  const Operand& operand() const;
};

// Applied last, to the float result of an ALU or texture instruction, whatever its flags. NaN gives the lower bound.
enum class Clamp : uint8_t {
  kNone,
  kSat,       // [+0, 1]
  kPositive,  // [+0, inf)
  kSigned,    // [-1, 1]
};

enum Flag : uint16_t {
  // Float controls. An instruction with kExact and kPreserve and without kOpenNan has exactly one IEEE result.
  kExact = 1 << 0,     // NoContraction: no identity of the reals may rewrite it.
  kPreserve = 1 << 1,  // Inf, NaN and the sign of zero count.
  kFlush = 1 << 2,     // Denormal sources and results of arithmetic become zero. Changes the value; no permission.
  kOpenNan = 1 << 3,   // fmin, fmax, fsat: with a NaN source the result may be either operand (SPIR-V's FMin, FClamp).

  kUnsigned = 1 << 4,  // With a relaxed precision on an integer: 16 bits of it are zero-extended, not sign-extended.
  kFetchInactive = 1 << 5,  // The AMD swizzles: an inactive source lane gives an undefined value instead of 0.
  kNonUniform = 1 << 6,     // The descriptor index may differ between lanes.
  kPackedLayer = 1 << 7,    // Sampler message: the lod or bias slot is an i32 that also holds the layer.
  kMlodInAi = 1 << 8,       // Sampler message: mlod is in the ai slot.
  kResidency = 1 << 9,      // Sampler message: the result is a bool, true if the texels that it reads are resident.
  // SPIR-V has NonUniform on the way to this descriptor, but not on the operand that the instruction consumes.
  kNonUniformIndex = 1 << 10,
  kNonUniformSamplerIndex = 1 << 11,

  // Loads and stores in the Vulkan memory model.
  kNonPrivate = 1 << 12,  // Barriers order it with other lanes' accesses.
  kCoherent = 1 << 13,    // It also makes its value available, or visible, within `scope`.
  kPlain = 1 << 14,       // It is not volatile, though other accesses to its variable are.
};

// Single permissions that an instruction keeps in spite of kExact or kPreserve, as SPIR-V's FPFastMathMode gives them.
enum FastMath : uint8_t {
  kAllowContract = 1 << 0,
  kAllowReassociate = 1 << 1,
  kAllowReciprocal = 1 << 2,
  kAllowTransform = 1 << 3,
  kAllowFormula = 1 << 4,  // Part of a formula from which Vulkan derives an accuracy, as the products of a `dot` are.
  kAllowNoNan = 1 << 5,
  kAllowNoInf = 1 << 6,
  kAllowNoSignedZero = 1 << 7,
};

// Everything about an instruction but its links. Copy it to make a similar instruction.
struct InstrData {
  Op op = Op::kMov;
  Type type;
  Clamp clamp = Clamp::kNone;
  Precision precision = Precision::kNone;
  uint16_t flags = 0;

  Op reduction = Op::kMov;      // Reductions, scans and atomics.
  uint8_t cluster = 0;          // reduce, rotate: a power of two, or 0 for the whole subgroup.
  Message message{};            // tex.
  uint8_t channel = 0;          // tex: the channel that a gather reads.
  uint8_t scope = 0;            // Atomics and barriers: SPIR-V's memory Scope.
  uint8_t execution_scope = 0;  // barrier: SPIR-V's Scope.
  uint32_t pattern = 0;         // The AMD swizzles. Atomics and barriers: SPIR-V's Memory Semantics.
  Variable* variable = nullptr;
  Variable* sampler = nullptr;  // tex: null if the texture has its own, or needs none.
  Function* callee = nullptr;
  uint8_t fast_math = 0;
  uint32_t alignment = 0;  // Of an address into `memory`, in bytes; 0 for that of its scalars.

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool operator==(const InstrData&) const = default;
};

// An instruction, and the value that it defines. Its function owns it; pointers stay valid even after it is erased.
class Instr : public InstrData {
 public:
  Bits bits{};       // A constant's value.
  std::string name;  // Without the '%'. Optional, and need not be unique.
  Location location;

  // Dense within its function: below Function::id_bound().
  uint32_t id() const { return id_; }
  const OpInfo& info() const { return lockstep::info(op); }
  bool is(OpClass op_class) const { return info().op_class == op_class; }
  bool is_const() const { return op == Op::kConst; }
  bool is_phi() const { return op == Op::kPhi; }
  // A phi at the start of a loop's body.
  bool is_header_phi() const;

  size_t num_srcs() const { return srcs_.size(); }
  std::span<const Operand> srcs() const { return srcs_; }
  const Operand& src(size_t index) const { return srcs_[index]; }
  void set_src(size_t index, Operand operand);
  void add_src(Operand operand);
  void set_srcs(const Operands& operands);

  // In no particular order. Changing a source changes this list, so copy it first.
  std::span<const Use> uses() const { return uses_; }
  // Makes every user read `replacement` instead, keeping its swizzle and modifiers. `replacement` has this
  // instruction's type and no modifier. If `except` is given, that user is left alone.
  void replace_uses(Operand replacement, const Instr* except = nullptr);

  // Null for constants, undefs and parameters, and once erased.
  Region* region() const { return region_; }
  Instr* next() const { return next_; }
  Instr* prev() const { return prev_; }
  // The innermost construct around it, or null.
  Instr* parent() const;

  // A construct's regions, and the jumps to it, in no particular order.
  std::span<Region* const> regions() const { return regions_; }
  std::span<Instr* const> jumps() const { return {links_.data(), is_phi() ? 0 : links_.size()}; }
  // The phis directly after this construct; those at the start of this loop.
  std::vector<Instr*> exit_phis() const;
  std::vector<Instr*> header_phis() const;

  // The construct that a break or continue goes to, or that a phi belongs to.
  Instr* target() const { return target_; }
  // The phis to which this break or continue gives a value.
  std::vector<Instr*> fed_phis() const;

  // A phi's source `index` arrives by this jump, or by entering this loop.
  Instr* edge(size_t index) const { return links_[index]; }
  void add_incoming(Instr* edge, Operand operand);
  const Operand& incoming(const Instr* edge) const;

 private:
  friend class Function;
  friend class Region;

  void link_use(size_t index);
  void unlink_use(size_t index);
  void remove_incoming(const Instr* edge);

  uint32_t id_ = 0;
  Region* region_ = nullptr;
  Instr* prev_ = nullptr;
  Instr* next_ = nullptr;
  Instr* target_ = nullptr;
  Operands srcs_;
  SmallVector<uint32_t, 4> use_slots_;  // Where each source stands in its definition's `uses_`.
  SmallVector<Use, 2> uses_;
  SmallVector<Instr*, 2> links_;  // A phi's edges, or a construct's jumps.
  SmallVector<Region*, 2> regions_;
};

class Region {
 public:
  // Walks the region. The current instruction may be erased, and those inserted right after it are not visited.
  class Iterator {
   public:
    explicit Iterator(Instr* at) : at_(at), next_(at != nullptr ? at->next() : nullptr) {}
    Instr& operator*() const { return *at_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    Instr* at_;
    Instr* next_;
  };

  std::vector<uint64_t> cases;  // In a switch: the selector values that lead here. Empty in the default.

  Iterator begin() const { return Iterator(first_); }
  static Iterator end() { return Iterator(nullptr); }
  Instr* first() const { return first_; }
  Instr* last() const { return last_; }
  // The construct that holds it; null for a function's body.
  Instr* construct() const { return construct_; }
  Function& function() const { return *function_; }

  // Puts `instr` before `before`, or at the end if that is null. If it is in a region already, it moves.
  void insert(Instr* before, Instr* instr);

 private:
  friend class Function;

  void unlink(Instr* instr);

  Function* function_ = nullptr;
  Instr* construct_ = nullptr;
  Instr* first_ = nullptr;
  Instr* last_ = nullptr;
};

inline Operand::Operand(Instr* value) : def(value), components(value->type.components) {}
inline Type Operand::type() const { return def->type.with_components(components); }
inline const Operand& Use::operand() const { return user->src(index); }
inline Instr* Instr::parent() const { return region_ != nullptr ? region_->construct() : nullptr; }

}  // namespace lockstep
