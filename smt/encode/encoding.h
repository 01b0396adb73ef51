// A shader as terms: what one lane does, with each loop summarised by one arbitrary iteration.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/contract.h"
#include "ir/narrowing.h"
#include "ir/shader.h"
#include "ir/target.h"
#include "smt/encode/lane_domain.h"
#include "smt/encode/memory.h"
#include "smt/encode/uniformity.h"

namespace lockstep::smt {

// A run-time array's length is its unknown under this mask, since SPIR-V's indices are signed.
inline constexpr uint32_t kLongestArray = 0x7fffffff;

// One scalar of a loop's phis.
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
  Location location;
  Term entered = kFalse;
  Term repeats = kFalse;  // Implies `entered`.
  Term iteration = kNoTerm;
  std::vector<LoopSlot> slots;
  std::set<Space> spaces;  // Those that it writes.
  // At its entry and at the end of its body.
  std::array<Memory::Time, 2> times{};
  std::array<size_t, 2> facts{};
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
  size_t facts = 0;  // How many hold by then.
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
};

struct Encoding {
  explicit Encoding(Terms& terms) : memory(terms), uniformity(terms) {}

  Memory memory;
  Uniformity uniformity;
  std::vector<LoopSummary> loops;  // In the order in which they are entered.
  std::vector<Effect> effects;
  std::vector<UndefinedBehaviour> undefined_behaviour;
  // What holds in a run that ends and has no undefined behaviour, in the order in which it comes to hold.
  std::vector<Term> facts;
  std::unordered_map<Term, const Instr*> origins;  // The first instruction that gave each term.
  Term discarded = kFalse;
  Term cut_short = kFalse;           // The lane needed more iterations than were unrolled.
  bool has_uniform_rewrite = false;  // EncodeOptions::rewrite_uniform would change it, or did.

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
    kZeroExtended
  };
  Kind kind = Kind::kEqual;
  Permissions permissions = 0;  // Of the saturation.
  bool gives_before = false;    // BEFORE's slot is this function of AFTER's, instead of the other way round.

  bool widens() const { return kind == Kind::kWidened || kind == Kind::kSignExtended || kind == Kind::kZeroExtended; }
  // For kMaybeSaturated, `where` says whether it is.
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

// The guessed invariant of all loops. Both shaders are encoded as if it held; smt/refine/goals.h says what to prove.
struct Pairing {
  std::map<uint64_t, uint64_t> partners;  // From AFTER's loop to BEFORE's, by key.
  std::vector<Link> links;
};

// What has been learnt about the loops of one shader, so that encoding it again need not find it out again.
struct LoopPlan {
  enum class Guess : uint8_t { kConstant, kSaturated, kAnything };
  struct Slot {
    Guess guess = Guess::kConstant;
    bool uniform = true;
  };
  bool resists_unrolling = false;
  std::vector<Slot> slots;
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

  bool guess_constants = true;  // Find the slots that never change, or are always saturated.
  int unroll_constant = 1;      // Unroll the loops that plainly end within this many iterations.
  int unroll_all = 0;           // If not 0, unroll every other loop this far and cut it short.
  bool closed_forms = false;    // Write a slot that grows by a fixed step as a function of the iteration's number.
  bool rewrite_uniform =
      false;  // Rewrite operations on uniform values as an optimiser may; BEFORE's choices go with it.
};

struct Subject {
  const Shader& shader;
  NarrowingMap narrowing;
  LoopPlans plans;
  const Cone* kept = nullptr;  // Terms that the other shader has too, which no rewrite should replace.
};

// Encodes BEFORE, or AFTER if BEFORE's encoding is given.
Encoding encode(Terms& terms, Subject& subject, const EncodeOptions& options, const Pairing& pairing,
                const Encoding* before = nullptr);

// What holds of a counter that starts at `first`, and goes up by one only while it is `less` than `limit`.
Term counter_bounds(Terms& terms, Prim less, Term first, Term counter, Term limit);

// Everything that can make a difference to what the shader does.
Cone relevant_terms(const Terms& terms, const Encoding& encoding);

// Whether this lane is among those that start the shader.
Term is_launched(Terms& terms, Term lane);

}  // namespace lockstep::smt
