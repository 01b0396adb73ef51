// A shader as terms: what one lane does, with each loop summarised by one arbitrary iteration.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/coherence.h"
#include "ir/contract.h"
#include "ir/narrowing.h"
#include "ir/shader.h"
#include "ir/target.h"
#include "ir/transform/loop_steps.h"
#include "smt/encode/lane_domain.h"
#include "smt/encode/locals.h"
#include "smt/encode/memory.h"
#include "smt/encode/uniformity.h"

namespace lockstep::smt {

// A run-time array's length is its unknown under this mask, since SPIR-V's indices are signed.
inline constexpr uint32_t kLongestArray = 0x7fffffff;

// One scalar of a loop's phis, or a cell of memory that the loop carries like one.
struct LoopSlot {
  Type type;
  std::string name;
  Term symbol = kNoTerm;  // Its own unknown, if it has one.
  Term value = kNoTerm;   // At the start of an iteration.
  Term first = kNoTerm;
  Term next = kNoTerm;
  bool is_guessed = false;  // Its value comes from a LoopPlan::Guess, not from a link or a closed form.
};

// Within the loop its unknowns stand for any iteration, and after it for the lane's last.
struct LoopSummary {
  uint64_t key = 0;     // The same each time that the shader is encoded.
  uint64_t id = 0;      // Names its unknowns. A loop of AFTER takes the id of its partner.
  uint64_t parent = 0;  // By id; 0 if none.
  const Instr* instr = nullptr;
  Term entered = kFalse;
  Term repeats = kFalse;  // Implies `entered`.
  Term iteration = kNoTerm;
  Term first_exit = kFalse;      // When the lane takes the first way out.
  std::vector<Term> exits = {};  // When the last iteration takes each way out.
  bool hands_over = false;       // It starts with a branch that leaves it at will.
  Term invariant = kTrue;        // What its counters satisfy in every iteration.
  std::vector<LoopSlot> slots;
  std::set<Space> spaces;           // Those that it writes, locals and carried cells aside.
  std::set<std::string> variables;  // The spaces of the buffers and the like that its body has an access to.
  std::vector<Space> arrays;        // The locals that it writes and does not carry.
  // At its entry and at the end of its body.
  std::array<Memory::Time, 2> times{};
  std::array<size_t, 2> facts{};
};

// The most elements that a proof lets an array have whose length is a specialisation constant.
inline constexpr uint32_t kLongestSizedArray = 1'000'000;

// A barrier, with SPIR-V's Scopes and Memory Semantics.
struct Fence {
  bool waits;  // It is a control barrier.
  uint8_t execution_scope;
  uint8_t memory_scope;
  uint32_t semantics;
};

// Something that others see happen, in order: an atomic, a barrier, an image write, a volatile access.
struct Effect {
  std::string name;
  Location location;
  Term guard = kFalse;
  std::vector<Term> args;
  std::vector<Space> published;  // The spaces whose contents it hands to others.
  Memory::Time time = 0;
  uint64_t loop = 0;
  size_t facts = 0;           // How many hold by then.
  size_t number = 0;          // Its place in the order. Effects that share one are alike, and no lane runs two of them.
  std::vector<Fence> fences;  // Of a barrier, or of several with nothing between them.
  bool needs_all_lanes = false;  // Lanes run it together, so the like in another arm is not the same.
};

// When the lane has undefined behaviour.
struct UndefinedBehaviour {
  Term condition;
  uint64_t loop;
  Location location;

  // Where it comes of an index that has to be uniform.
  struct UniformIndex {
    Term index;
    Term path;
    bool is_marked;  // NonUniform stands on the way to it, which is enough for some drivers.
    bool in_workgroup;
  };
  std::optional<UniformIndex> uniform = std::nullopt;
  // Where it is just that an index is not below its bound.
  struct BoundedIndex {
    Term index;
    Term bound;
    Term path;
  };
  std::optional<BoundedIndex> bounded = std::nullopt;
  size_t facts = 0;  // How many hold by then.
};

// When the lane takes a jump that the encoding leaves out. That must be shown never to happen.
struct Obligation {
  Term condition;
  uint64_t loop;
  size_t facts;
};

struct Encoding {
  explicit Encoding(Terms& terms) : memory(terms), uniformity(terms) {}

  Memory memory;
  Uniformity uniformity;
  std::vector<LoopSummary> loops;  // In the order in which they are entered.
  std::vector<Effect> effects;
  std::vector<UndefinedBehaviour> undefined_behaviour;
  std::vector<Obligation> obligations;
  std::set<Term> maybe_undefined;  // The slots' unknowns that may stand for an undefined value outright.
  // What holds in a run that ends and has no undefined behaviour, in the order in which it comes to hold.
  std::vector<Term> facts;
  std::unordered_map<Term, const Instr*> origins;  // The first instruction that gave each term.
  Term discarded = kFalse;
  Term cut_short = kFalse;            // The lane needed more iterations than were unrolled.
  bool has_fixed_store = false;       // EncodeOptions::carries_fixed_cells would change it, or did.
  bool has_mergeable_atomic = false;  // EncodeOptions::merges_atomics_of_lanes might change it.
  bool has_uniform_rewrite = false;   // EncodeOptions::rewrite_uniform would change it, or did.

  const LoopSummary* find_loop(uint64_t id) const;
};

// How a slot of one shader follows from a slot of the other.
struct Relation {
  enum class Kind : uint8_t {
    kEqual,
    kSaturated,
    kFlushSaturated,
    kMaybeSaturated,
    kNegated,
    kInverted,
    kWidened,
    kSignExtended,
    kZeroExtended,
    kAffine,     // It has moved from its first value by `scale` times as much as the other, and by the addend's share.
    kSameArray,  // The link's slots are not slots, but places in the two loops' `arrays`.
  };
  struct Addend {
    bool is_of_after;  // Then it is an earlier slot of the same loop.
    size_t slot;
    uint64_t scale;
    auto operator<=>(const Addend&) const = default;
  };
  Kind kind = Kind::kEqual;
  Permissions permissions = 0;  // Of the saturation.
  bool gives_before = false;    // BEFORE's slot is this function of AFTER's, instead of the other way round.
  uint64_t scale = 1;
  std::optional<Addend> addend = std::nullopt;

  bool widens() const { return kind == Kind::kWidened || kind == Kind::kSignExtended || kind == Kind::kZeroExtended; }
  // For any kind but the last two. For kMaybeSaturated, `where` says whether it is.
  Term apply(Terms& terms, Term value, Term where = kTrue) const;
  auto operator<=>(const Relation&) const = default;
};

struct Link {
  uint64_t before_loop;  // By key.
  uint64_t after_loop;
  size_t before_slot;
  size_t after_slot;
  Relation relation;
  // A twin link gives no value to AFTER's slot. It merges BEFORE's slot with the one that AFTER's is linked to.
  std::optional<size_t> twin_of;

  auto operator<=>(const Link&) const = default;
};

// A link is guessed from one encoding and used in another, whose loops may have come out with other arrays.
// One that does not fit them gives no value and has no goal.
bool fits(const Link& link, const LoopSummary& before, const LoopSummary& after);

// What an affine link makes AFTER's slot, at the start of an iteration (`value`) or at its end (`next`).
// kNoTerm if a slot that it reads may take several values, since each use of one may see its own.
Term affine_value(Terms& terms, const Link& link, const LoopSummary& before, const LoopSummary& after,
                  Term LoopSlot::* when);

// The guessed invariant of all loops. Both shaders are encoded as if it held; smt/refine/goals.h says what to prove.
struct Pairing {
  std::map<uint64_t, uint64_t> partners;  // From AFTER's loop to BEFORE's, by key.
  std::vector<Link> links;
  std::map<uint64_t, Term> goes_on;  // For each of BEFORE's loops that may hand over at will, when it does not.
};

// What has been learnt about the loops of one shader, so that encoding it again need not find it out again.
struct LoopPlan {
  enum class Guess : uint8_t { kConstant, kSaturated, kAnything };
  struct Slot {
    Guess guess = Guess::kConstant;
    bool uniform = true;
    bool defined = true;
  };
  struct Cell {
    Space space;
    Place place;
    Type type;
    bool is_flag;  // The slot says whether the cell has been written, and not what it holds.
  };
  bool resists_unrolling = false;
  int trips = 0;  // If not 0, it is unrolled, and is expected to end within this many.
  bool stays_together = true;
  std::vector<Slot> slots;  // The phis, and then the cells.
  std::vector<Cell> cells;  // This only grows, so that a slot keeps its number.
  std::map<Space, Footprint> writes;
};
using LoopPlans = std::map<uint64_t, LoopPlan>;

struct EncodeOptions {
  Contract contract;
  Target target;
  Assumptions assumptions;
  SubgroupSizes sizes;
  bool relates_invocation_ids = false;  // Derive the global id and the local index from the other ids.

  bool is_any_vulkan = false;  // Whether the two shaders follow Vulkan's rules.
  bool are_both_vulkan = false;
  std::set<std::string> sized_in_bytes = {};  // The buffers whose run-time array is declared in several ways.
  std::set<uint32_t> free_constants = {};     // Specialisation constants that stay unknown, though they are pinned.
  std::map<std::string, int> granules = {};   // See ir/overlap.h.
  bool has_addresses = false;                 // One of the shaders has a view of `memory`.
  bool has_memory_model = false;              // One of them has the Vulkan memory model.
  bool halves_round_to_nearest = false;       // AFTER has RoundingModeRTE for them.
  // Where BEFORE's accesses are not all as coherent, the least of them. The others are effects.
  std::map<AccessGroup, Coherence> least_coherent = {};

  bool guess_constants = true;  // Find the slots that never change, or are always saturated.
  int unroll_constant = 1;      // Unroll the loops that plainly end within this many iterations.
  int unroll_all = 0;           // If not 0, unroll every other loop this far and cut it short.
  bool closed_forms = false;    // Write a slot that grows by a fixed step as a function of the iteration's number.
  bool rewrite_uniform =
      false;  // Rewrite operations on uniform values as an optimiser may; BEFORE's choices go with it.

  bool unroll_unmatched = false;         // Unroll the loops of a constant trip count that the other shader lacks.
  bool carries_fixed_cells = false;      // Any cell at an address that is fixed for the lane may be a slot.
  bool recalls_last_iteration = false;   // It is a fact that the iteration before this one passed its tests.
  bool expands_remainders = false;       // Write x % y as x - x / y * y.
  bool skips_dead_loops = false;         // Ask whether any lane can come to a loop.
  bool fills_arrays = false;             // No run-time array is empty.
  bool merges_effects = false;           // Barriers or atomics in a row are one, and so are the like in two arms.
  bool merges_atomics_of_lanes = false;  // One lane of BEFORE makes the atomics of all on a uniform address.
};

struct Subject {
  const Shader& shader;
  NarrowingMap narrowing;
  LoopPlans plans;
  const Cone* kept = nullptr;  // Terms that the other shader has too, which no rewrite should replace.
  LoopHints hints = {};
  // Whether `clamped` is `index` wherever that is below `bound`. It may miss, and may be empty.
  std::function<bool(Term clamped, Term index, Term bound)> is_idle_clamp = {};
  // Whether no input meets the condition. Likewise.
  std::function<bool(Term condition)> is_impossible = {};
  std::optional<Locals> locals = std::nullopt;  // Made by the first encoding.
};

// Encodes BEFORE, or AFTER if BEFORE's encoding is given.
Encoding encode(Terms& terms, Subject& subject, const EncodeOptions& options, const Pairing& pairing,
                const Encoding* before = nullptr);

// What holds of a counter that starts at `first`, and goes up by one only while it is `less` than `limit`.
Term counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit);
// The same where it is the counter's next value that is tested.
Term rotated_counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit);

// Everything that can make a difference to what the shader does.
Cone relevant_terms(const Terms& terms, const Encoding& encoding);

// Whether this lane is among those that start the shader.
Term is_launched(Terms& terms, Term lane);

}  // namespace lockstep::smt
