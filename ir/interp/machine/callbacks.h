// The calls that an instruction on a cooperative matrix makes to a function of the shader. They are planned when the
// callback's loop (ir/foreign.h) begins, and that loop then makes them, one in each lane at a time.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "ir/interp/machine/lane_domain.h"
#include "ir/shader.h"

namespace lockstep::interp {

struct Callbacks {
  struct Argument {
    int bits;
    LaneValue value;
  };
  struct Call {
    size_t result;  // Its place in `results`.
    std::deque<Argument> arguments;
  };
  // A decoder is given addresses, so the buffer that it decodes has one for that time.
  struct Window {
    static constexpr uint64_t kAddress = 0x5a * kDescriptorStride;  // No fill favours it, as one does powers of two.
    const Variable* buffer;
    uint64_t descriptor;  // The offset at which that buffer begins within its space.
    uint64_t end;
  };

  const Instr* instr;
  std::vector<std::deque<Call>> by_lane;
  std::vector<LaneValue> results = {};
  bool accumulates = false;  // Each call takes the result so far as its first argument.
  std::optional<Window> window = {};
};

}  // namespace lockstep::interp
