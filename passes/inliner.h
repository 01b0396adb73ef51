// Puts a function's body in the place of a call: for `inline`, and for the builtins that lower_precision copies.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "ir/shader.h"

namespace lockstep::passes {

// Inlines `call`, whose callee has a body, and erases it. The calls within that body stay.
void inline_call(Instr* call);

// How large functions would be with every call in them inlined. A few nested calls can double that at each level.
class Expansions {
 public:
  struct Size {
    uint64_t instructions = 0;  // Stops growing far above any limit.
    int nesting = 0;
  };

  Size of(const Function& function);

 private:
  std::unordered_map<const Function*, Size> known_;
};

}  // namespace lockstep::passes
