// The formula of a size that depends on specialisation constants, as attributes hold it: words in postfix order.
//
//   7, i64:7    a number, which is an i32 unless it says otherwise
//   s3, s3.5    the specialisation constant with id 3; where several have that id, the one that is variable 5
//   iadd, u2u:i32    an opcode, with its result's type where the sources leave that open
//   o128        a binary opcode by its number in SPIR-V
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

struct SizeStep {
  Op op = Op::kConst;  // kLoad for a specialisation constant.
  Type type;
  uint64_t number = 0;
  const Variable* constant = nullptr;

  size_t arity() const { return op == Op::kConst || op == Op::kLoad ? 0 : info(op).source_letters().size(); }
};

// Nothing unless it is well typed, gives one integer, and names only constants that the shader has.
std::optional<std::vector<SizeStep>> parse_size(std::string_view formula, const Shader& shader);

// An index of an access into an array whose length has a formula.
struct SizedIndex {
  uint32_t source;
  std::string_view formula;
};
std::vector<SizedIndex> sized_indices(const Instr& access);
bool has_sized_array(const Variable& variable);

// Gives `length` to each array of the variable that has a formula.
void resize_arrays(Variable& variable, uint32_t length);

}  // namespace lockstep
