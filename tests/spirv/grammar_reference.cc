// Prints docs/grammar.md from the grammar's table.
#include <array>
#include <cstdio>

#include "ir/spirv/grammar.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr std::string_view kIntroduction = R"(# What each word of SPIR-V means to Lockstep

This page is made from `ir/spirv/grammar.def`, which import, export and the checker all go by:

    ./bazelw run //tests/spirv:grammar_reference > docs/grammar.md

A word that is not listed here is `unsupported`.

| Treatment | Meaning |
|---|---|
| modelled | It is part of what the two shaders compute |
| no meaning | It changes nothing that a shader does, for the reason given |
| equal | It must be the same in both modules, cell by cell |
| guarantee | The driver's to the shader: AFTER may gain it, but not lose it |
| promise | The shader's to the driver: AFTER may lose it, but not gain it unless it keeps it |

| Kind | Treatment | Words | Note |
|---|---|---|---|
)";

std::string page() {
  constexpr std::array kTreatments = {"unsupported", "modelled", "no meaning", "equal", "guarantee", "promise"};
  std::string text(kIntroduction);
  for (const GrammarRow& row : grammar()) {
    append(text, "| ", to_string(row.kind), " | ", kTreatments[static_cast<size_t>(row.treatment)], " | ",
           replace_all(std::string(row.names), " ", ", "), " | ", row.reason, " |\n");
  }
  return text;
}

}  // namespace
}  // namespace lockstep::spirv

int main() { return std::fputs(lockstep::spirv::page().c_str(), stdout) < 0 ? 1 : 0; }
