// One normal form for the requests that Vulkan's "Image Operations" make equivalent, and what a format does to a texel.
#pragma once

#include "ir/semantics/evaluate.h"
#include "ir/variable.h"

namespace lockstep {

// A missing bias is 0, a fetch's offset is part of its coordinate, and an implicit level of detail comes from explicit
// gradients. Those are the plain derivatives.
Request normalise(SubgroupDomain& domain, const Instr& tex, Request request);
// Each component of a gather is one texel at its own offset. Gives the component that stands for them all.
int select_component(Request& request, const Instr& tex, int component);
// Whether the texture's own binding also holds its sampler, as a combined descriptor does.
bool has_own_sampler(const Instr& tex);
// A component of the size of a level, given that of level 0. Undefined unless the level exists.
Word size_at_level(const Variable& texture, int component, Word base, Word level, Word levels);

// The format that a storage image declares. Without one it has four channels that hold anything.
class TexelFormat {
 public:
  explicit TexelFormat(const Variable& image);

  // What a load finds in a channel that was given, or is said to hold, `value`. Leaves out the rounding.
  Word convert(int channel, Word value) const;
  bool has_channel(int channel) const { return channel < channels_; }
  // How far storing may move a converted value; Inf for an integer that does not fit.
  double rounding(int channel, double value) const;

 private:
  enum class Encoding : uint8_t { kFloat, kUnsignedFloat, kUnorm, kSnorm, kSigned, kUnsigned };

  int channels_ = kMaxComponents;
  int bits_ = 64;
  bool has_short_alpha_ = false;
  bool is_float_;
  Encoding encoding_ = Encoding::kFloat;
};

}  // namespace lockstep
