// What a shader's execution modes add to the flags of its float instructions, by Vulkan's "Precision and Operation of
// SPIR-V Instructions".
#pragma once

#include <cstdint>

#include "ir/semantics/domain.h"
#include "ir/shader.h"

namespace lockstep {

// Sets of widths are the widths themselves, or-ed together.
class FloatRules {
 public:
  // `is_vulkan`: Vulkan's accuracy counts, where the IR would have one exact result.
  FloatRules(const ShaderInfo& shader, bool is_vulkan);

  Permissions permissions(const Instr& instr) const;
  // Those at which arithmetic without kFlush may flush all the same.
  int open_denormals() const { return open_denormals_; }
  // Those at which a result between two floats may round to either.
  int open_rounding() const { return open_rounding_; }
  // Those at which it rounds toward zero.
  int toward_zero() const { return toward_zero_; }
  // Which of kMayIgnoreSpecials an instruction has that only moves floats of this width, such as a store.
  Permissions of_moves(int width) const;
  // Its permissions come from FPFastMathMode, where only the user of a product needs leave to fuse it.
  bool has_masks() const { return has_masks_; }

 private:
  const ShaderInfo& shader_;
  bool is_vulkan_;
  bool has_masks_ = false;
  int preserved_ = 0;
  int open_denormals_ = 0;
  int open_rounding_ = 0;
  int toward_zero_ = 0;
};

bool widens_float(const Instr& instr);

// SPIR-V's FPFastMathMode as permissions, and back.
Permissions permissions_of_mask(uint32_t mask);
uint32_t mask_of(Permissions permissions);

}  // namespace lockstep
