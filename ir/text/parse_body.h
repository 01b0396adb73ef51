// Parses the instructions of one function, once every variable and function of the shader is declared.
#pragma once

#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "ir/shader.h"
#include "ir/text/tokens.h"

namespace lockstep::text {

struct Declarations {
  std::pmr::monotonic_buffer_resource memory{16 << 10};  // For all the parser's tables.
  size_t instructions = 0;
  const Function* entry = nullptr;  // It usually has most of them.
  std::pmr::unordered_map<std::string_view, Variable*> variables{&memory};
  std::pmr::unordered_map<std::string_view, Function*> functions{&memory};
  // The places in another source that the text gives instructions. Until it is validated they have their own.
  std::unordered_map<const Instr*, Location> origins;
};

// Accepts one flag, precision, clamp or numeric option.
bool accept_instr_option(Tokens& tokens, InstrData& data);
// From the opening brace to the closing one.
void parse_body(Tokens& tokens, Declarations& declarations, Function& function);

}  // namespace lockstep::text
