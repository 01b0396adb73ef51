// Runs two shaders on the same inputs, and says whether AFTER did something that BEFORE does not allow.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/interp/machine/inputs.h"
#include "ir/interp/machine/run.h"
#include "ir/narrowing.h"
#include "ir/shader.h"
#include "ir/target.h"

namespace lockstep {

struct CompareOptions {
  Contract contract;
  Target target;
  Assumptions assumptions;
  NarrowingMap narrowing;  // BEFORE's, used under the precision contract. See smt/precision.h.
  int min_subgroup_size = kMinLanes;
  int max_subgroup_size = kMaxLanes;
  uint64_t fuel = 20000;              // Instructions that each subgroup of BEFORE may run.
  NarrowingMap after_narrowing = {};  // AFTER's, for inputs that take it.
  uint8_t taken = 0;                  // A search tries only inputs on which AFTER takes these permissions.
  // The one difference that counts is undefined behaviour in AFTER that no other lane and no empty array has a part in.
  bool only_undefined = false;
};

// A named value with its two results, or one if it is an input.
struct Observation {
  std::string name;      // As in "dst.lane[3].u[0]".
  int lane = kAllLanes;  // The lane that read or wrote it.
  Scalar before;
  Scalar after;
  std::string note;  // Where a side has no value: "not written", "discarded", "undefined".
};

// A run on which the shaders differ under every choice that BEFORE allows.
struct Counterexample {
  Inputs inputs;
  std::string summary;                   // One line: what differs, or what AFTER does that BEFORE does not.
  std::vector<Observation> differences;  // May be empty if AFTER hangs or has undefined behaviour.

  // Filled in by explain():
  std::vector<Observation> given;  // The inputs that matter, in `before`. The rest are 0.
  struct Parting {
    std::string value;  // The instruction in AFTER, as text.
    Location before;
    Location after;
    std::vector<Observation> lanes;
  };
  std::optional<Parting> parting;  // The first value in which the two runs part.

  enum class Kind : uint8_t {
    kValue,       // Two results.
    kUndefined,   // Only AFTER has undefined behaviour, or never ends.
    kPermission,  // Two results, once AFTER takes a permission that BEFORE does not give: see Inputs::taken.
    kInterface,   // No run: they cannot stand in one pipeline, and `summary` says why.
  };
  Kind kind = Kind::kValue;
};

std::string_view to_string(Counterexample::Kind kind);

struct Comparison {
  enum class Outcome : uint8_t {
    kSame,  // Equal, or different only where BEFORE leaves a choice.
    kDifferent,
    kNoAnswer,  // BEFORE had undefined behaviour, ran out of fuel, or the inputs break an assumption.
  };
  Outcome outcome = Outcome::kSame;
  std::string reason;             // For kNoAnswer; for kSame, what excused a difference, if there was one.
  Counterexample counterexample;  // For kDifferent.
  Ending before_ending = Ending::kFinished;
};

Comparison compare(const Shader& before, const Shader& after, const Inputs& inputs, const CompareOptions& options);

struct Search {
  std::optional<Counterexample> found;
  int answered = 0;     // Trials that were not kNoAnswer.
  std::string excused;  // What excused a difference in some trial, if anything did.
  int out_of_fuel = 0;  // Trials in which BEFORE ran out of fuel, and in which it had undefined behaviour.
  int undefined = 0;
  uint64_t effort = 0;          // See interp::Machine::effort().
  std::string unanswered = {};  // Why some trial had no answer.

  void add(Comparison comparison);
};
// Tries trials `first` to `first + count` of a fixed sequence of special and random values, masks and subgroup sizes.
// Early trials are the cheap and likely ones. Later ones also use the shaders' own constants, and their neighbours.
Search search_difference(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed,
                         int first, int count);
Search search_difference(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed,
                         std::span<const int> trials);

// Tries the first `count` trials for a result that BEFORE fixes, and that AFTER leaves to a rounding, a narrowing or
// the like. That is no difference, since the choice may fall as BEFORE has it; but AFTER has gained a permission.
std::optional<Counterexample> search_new_choice(const Shader& before, const Shader& after,
                                                const CompareOptions& options, const NarrowingMap& after_narrowing,
                                                uint64_t seed, int count);

// How much a shader pins down, on the inputs of the first trials. It stops as soon as it has seen some good runs.
struct Definedness {
  int runs = 0;
  int undefined_runs = 0;     // With undefined behaviour.
  int defined_results = 0;    // Runs that left some number, or discarded.
  int undefined_results = 0;  // Runs that wrote only undefined values and NaNs.
};
Definedness sample_definedness(const Shader& shader, const CompareOptions& options);

// Makes a counterexample readable: few lanes, simple values, only inputs that matter, all given explicitly.
// It goes as far with that as `seconds` allow.
Counterexample explain(const Shader& before, const Shader& after, const Counterexample& counterexample,
                       const CompareOptions& options, double seconds = 1e9);

}  // namespace lockstep
