// The text form of shaders (.ssa). docs/ir.md has the grammar.
#pragma once

#include <string>
#include <string_view>

#include "ir/shader.h"
#include "support/result.h"

namespace lockstep {

inline constexpr int kTextVersion = 1;

// Parses and validates. An error has file, line and column, and shows the line with a caret.
Result<Shader> parse_shader(std::string_view text, std::string_view file_name = "<text>");

struct PrintOptions {
  // Also write the source's name and each instruction's place in it. Without them, a parsed shader is its own source.
  bool locations = false;
};

// Printing what this text parses to gives the same text. An invalid shader is printed as well as it can be.
std::string print_shader(const Shader& shader, const PrintOptions& options = {});
// One line, with the names that print_shader() gives; of a construct, only its head. Linear in its function's size.
std::string print_instruction(const Instr& instr);
// A scalar as the text writes it: "1.5", "-3", "true", "inf", "0x7fc00001".
std::string print_scalar(Type type, uint64_t bits);

}  // namespace lockstep
