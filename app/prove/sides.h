// Writes one side of a rule as a shader, so that the checker can compare the two.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/shader.h"
#include "passes/rules/rule.h"

namespace lockstep::prove {

// How a rule is put to the checker.
struct Reading {
  bool algebraic = false;
  // The left side's permissions are left to the checker's contract. Otherwise both sides are evaluated as written.
  bool by_contract = false;
  // What the rule does not care about is written into the shaders: no result is stored where an operation meets a NaN
  // or an Inf that it may ignore, and a zero whose sign is free, or one of NIR's NaNs, is stored in one way.
  // Nor is one stored where NIR has poison.
  bool excuses = false;
  // With `excuses`, for a counterexample: so is all that a NaN, an Inf or a zero's sign could have a part in.
  bool excuses_more = false;
  // With `excuses`: a NaN is stored in one way, as NIR's always are.
  bool any_nan = false;

  enum class Values : uint8_t {
    kAll,
    kFiniteVariables,
    kOrdinary,  // No NaN, Inf or -0 among the variables, no NaN or Inf on the left side, and no sign on a zero result.
  };
  Values values = Values::kAll;

  // What becomes of a narrowing on the left that a rewrite may drop: see rules::may_skip(). kLossless keeps it, and
  // stores no result where it makes a difference.
  enum class Narrowing : uint8_t { kKept, kDropped, kLossless };
  Narrowing narrowing = Narrowing::kKept;

  // One case of a proof by cases: this variable is the constant `pinned`, or else no power of two, nor minus one.
  int split = -1;
  std::optional<uint64_t> pinned;
};

enum class Side : uint8_t {
  kLeft,
  kRight,
  kNeither,  // Stores nothing, and so differs from the left side wherever the rule applies and that is defined.
};

// `if (conditions) result = side`.
Shader write_side(const rules::Rule& rule, const rules::Typing& typing, const Reading& reading, Side side);

// The name of the input that holds one component of a variable: "a", or "a_y" in a vector.
std::string input_name(const rules::RuleVariable& variable, int component);

}  // namespace lockstep::prove
