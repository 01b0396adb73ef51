#include "ir/spirv/grammar.h"

#include <array>
#include <map>

#include "support/strings.h"

namespace lockstep::spirv {

std::span<const GrammarRow> grammar() {
  using enum WordKind;
  using enum Treatment;
  static constexpr GrammarRow kRows[] = {
#include "ir/spirv/grammar.def"
  };
  return kRows;
}

Treatment treatment_of(WordKind kind, std::string_view name) {
  static const auto kByName = [] {
    std::map<std::pair<WordKind, std::string_view>, Treatment> all;
    for (const GrammarRow& row : grammar()) {
      for (const std::string_view each : split(row.names, ' ')) all[{row.kind, each}] = row.treatment;
    }
    return all;
  }();
  const auto found = kByName.find({kind, name});
  return found == kByName.end() ? Treatment::kUnsupported : found->second;
}

uint32_t treated_bits(WordKind kind) {
  uint32_t bits = 0;
  for (const GrammarRow& row : grammar()) bits |= row.kind == kind ? row.bits : 0;
  return bits;
}

uint32_t treated_bits(WordKind kind, Treatment treatment) {
  uint32_t bits = 0;
  for (const GrammarRow& row : grammar()) bits |= row.kind == kind && row.treatment == treatment ? row.bits : 0;
  return bits;
}

std::string_view to_string(WordKind kind) {
  constexpr std::array kWords = {"opcode",          "instruction of GLSL.std.450",
                                 "execution model", "addressing model",
                                 "memory model",    "execution mode",
                                 "capability",      "storage class",
                                 "image dimension", "image format",
                                 "decoration",      "built-in",
                                 "group operation", "packed vector format",
                                 "image operand",   "memory operand",
                                 "fast-math mode",  "selection control",
                                 "loop control",    "function control"};
  return kWords[static_cast<size_t>(kind)];
}

}  // namespace lockstep::spirv
