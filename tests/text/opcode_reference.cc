// Prints docs/opcodes.md from the opcode table.
#include <array>
#include <cstdio>

#include "ir/opcode.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr std::string_view kIntroduction = R"(# Opcodes

This page is made from `ir/opcodes.def`, whose comments describe the opcodes without a signature:

    ./bazelw run //tests/text:opcode_reference > docs/opcodes.md

A signature reads `result:sources`, one letter each.

| Letter | Type |
|---|---|
| `f`, `i`, `l`, `t` | The instruction's own type, the same wherever it appears: a float, an integer, an integer or bool, anything |
| `F`, `I`, `A` | Any float; any integer; any float or integer as wide as the result |
| `b`; `y`, `w`, `u`, `q`; `h`, `s`, `d` | bool; i8, i16, i32, i64; f16, f32, f64 |

An ALU opcode works on each component by itself. Its meaning is a formula over the sources `a` to `d` and the result's
width `n`, which the interpreter, constant folding and the checker all evaluate. A partial opcode is undefined for some
sources, an approximate one is not specified bit for bit, and a convergent one may depend on which lanes run it together.

| Opcode | Class | Signature | Properties | Meaning |
|---|---|---|---|---|
)";

// In the order of OpClass, and of OpProperty's bits.
constexpr std::array kClasses = {"ALU",        "leaf",   "vector",  "phi",    "call",      "lane", "subgroup",
                                 "derivative", "memory", "texture", "signal", "construct", "jump", "pipeline"};
constexpr std::array kProperties = {"commutative", "reducible",    "float controls", "approximate", "partial",
                                    "conversion",  "always highp", "lowp result",    "unsigned",    "takes `~`",
                                    "convergent",  "effect",       "signed",         "idempotent",  "division",
                                    "bit field",   "vote",         "shuffle",        "quad",        "fold"};

std::string code(std::string_view text) {
  std::string out;
  for (const char letter : text) out += letter == '|' ? "\\|" : cat(letter);
  return out.empty() ? out : cat('`', out, '`');
}

std::string row(const OpInfo& entry) {
  std::vector<std::string> properties;
  for (size_t bit = 0; bit < kProperties.size(); ++bit) {
    if (((entry.properties >> bit) & 1) != 0) properties.emplace_back(kProperties[bit]);
  }
  return cat("| ", code(entry.name), " | ", kClasses.at(static_cast<size_t>(entry.op_class)), " | ",
             code(entry.signature), " | ", join(properties, ", "), " | ", code(entry.meaning), " |\n");
}

}  // namespace
}  // namespace lockstep

int main() {
  std::string page(lockstep::kIntroduction);
  for (const lockstep::OpInfo& entry : lockstep::all_ops()) page += lockstep::row(entry);
  std::fputs(page.c_str(), stdout);
}
