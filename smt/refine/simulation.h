// Evaluates terms on a few fixed, ordinary inputs. It only ever guides a search; nothing is proved by it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

#include "smt/terms/terms.h"

namespace lockstep::smt {

class Simulation {
 public:
  // Four subgroups of eight lanes.
  static constexpr size_t kSubgroup = 8;
  static constexpr size_t kSamples = 32;
  using Samples = std::array<uint64_t, kSamples>;

  explicit Simulation(const Terms& terms) : terms_(terms) {}

  const Samples& operator()(Term term);
  // Gives a value to a part of a loop's state.
  void set(Term symbol, const Samples& samples);
  // Equal for terms that agree on every sample.
  uint64_t signature(Term term, bool inverted = false);
  // Whether two floats, or two booleans, mostly agree up to rounding.
  bool resemble(Term a, Term b);

 private:
  struct Entry {
    Samples samples;
    uint32_t epoch = 0;
  };

  Samples evaluate(Term term, const Node& node);
  Samples unknown(Term term, const Node& node);
  Samples across(const Node& node);

  const Terms& terms_;
  std::unordered_map<Term, Entry> entries_;
  std::unordered_map<Term, Samples> state_;
  uint32_t epoch_ = 1;
};

// Whether two floats differ by no more than evaluating in 16 bits might explain.
bool nearly_equal(double a, double b);

}  // namespace lockstep::smt
