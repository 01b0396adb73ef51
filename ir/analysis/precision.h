// Which values the source language makes mediump or lowp, by the rule of docs/precision.md.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

// Bit sets, so that combining two classes is their union. A low float is kLowSigned.
enum class PrecisionClass : uint8_t { kUndecided = 0, kLowSigned = 1, kLowUnsigned = 2, kHigh = 3 };

constexpr bool is_low(PrecisionClass value) {
  return value == PrecisionClass::kLowSigned || value == PrecisionClass::kLowUnsigned;
}

// If not, nothing in the shader may be narrowed.
bool declares_relaxed_precision(const Shader& shader);
// An ALU instruction that makes a bool of numbers.
bool is_comparison(const Instr& instr);
// Its result is an integer, or it compares integers: the flag kUnsigned applies to it.
bool on_integers(const Instr& instr);
// An ALU instruction, vec, phi or derivative that can be evaluated in fewer bits at all.
bool has_narrow_form(const Instr& instr);
// Its declared precision, or none if that is a relaxed one that the rule never looks at, as on a shift or a half.
Precision effective_precision(const Instr& instr);
// How an opcode reads its integers: kUndecided if it is all one to it.
PrecisionClass signedness_of(Op op);

// Describes the function as it was. Instructions made later count as high.
class PrecisionAnalysis {
 public:
  PrecisionAnalysis() = default;
  // Without `integers`, every integer is high: a stricter rule, for a target that has no 16-bit ones.
  explicit PrecisionAnalysis(const Function& function, bool integers = true);

  // The class of its result; of a comparison, the class in which it is evaluated.
  PrecisionClass class_of(const Instr* instr) const { return look_up(classes_, instr->id()); }
  // Its class; but for an undecided instruction whose users are all evaluated as low, theirs.
  PrecisionClass narrowing_of(const Instr* instr) const { return look_up(narrowings_, instr->id()); }
  // Makes `instr` high, as declaring it highp would. Only class_of() follows.
  void raise(const Instr* instr);
  // The instructions for which an earlier analysis of the function has other answers, in the order of the text.
  std::vector<Instr*> differences_from(const PrecisionAnalysis& earlier) const;

 private:
  static PrecisionClass look_up(const std::vector<PrecisionClass>& table, uint32_t id) {
    return id < table.size() ? table[id] : PrecisionClass::kHigh;
  }
  PrecisionClass initial_class(const Instr& instr) const;
  bool is_inferred(const Instr& instr) const;
  void spread(const Instr* from);
  PrecisionClass from_users(const Instr& instr) const;

  bool integers_ = true;
  std::vector<Instr*> order_;
  std::vector<uint32_t> ids_;  // Of `order_`, so that comparing tables touches no instruction.
  std::vector<PrecisionClass> classes_;
  std::vector<PrecisionClass> narrowings_;
  std::vector<const Instr*> changed_;
};

}  // namespace lockstep
