// A SPIR-V module as its disassembly, taken apart into words. An edit needs no grammar then: ids start with %, and the
// assembler and the validator judge the result.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::fuzz::assembly {

using Operands = std::vector<std::string>;

struct Line {
  std::string result;  // Empty if it has none.
  std::string opcode;  // Without "Op".
  Operands operands;   // The result's type comes first.

  bool is(std::string_view name) const { return opcode == name; }
  bool is_any(std::initializer_list<std::string_view> names) const;
  bool is_type() const { return opcode.starts_with("Type"); }
  bool has_type() const { return !result.empty() && !is_type() && !operands.empty() && operands[0].starts_with('%'); }
  // It names or decorates its first operand, and does not count as a use of it.
  bool is_annotation() const;
  bool is_branch() const { return is_any({"Branch", "BranchConditional", "Switch"}); }
};

struct Listing {
  uint32_t minor_version = 0;
  std::vector<Line> lines;

  // Without source text, line numbers and other debugging aids but names.
  static Result<Listing> of(std::span<const uint32_t> module);
  static Listing parse(std::string_view text);
  std::string print() const;

  // Null if there is none.
  const Line* definition(std::string_view id) const;
  // The index of the first line with that opcode, or else the number of lines.
  size_t find(std::string_view opcode) const;
  std::string new_id();
  void insert(size_t index, Line line);
  // Before the first function. It moves the lines of all functions down.
  std::string add_global(std::string opcode, Operands operands);
  // The same, unless it is there already.
  std::string global(std::string opcode, Operands operands);
  void decorate(Operands operands, std::string opcode = "Decorate");
  void replace_uses(const std::string& id, const std::string& by);

 private:
  uint32_t ids_ = 0;
};

// The blocks that nothing branches to, with their part in phis.
void remove_unreachable(Listing& listing);
// The values, functions and declarations that nothing needs.
void remove_unused(Listing& listing);

}  // namespace lockstep::fuzz::assembly
