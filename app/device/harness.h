// Turns a compute shader into one whose single workgroup is the very subgroup that the interpreter runs.
//
// Inactive lanes return at once. Built-ins, other inputs, outputs and specialisation constants become locals, which
// are filled from a buffer at the start or copied to it at the end. Everything else is a storage buffer in set 0.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/driver/device.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::device {

// A copy whose float operations a driver must evaluate as written, and which asks for no mode that `device` lacks.
Shader as_written(const Shader& shader, const Properties& device);

struct Harness {
  // A scalar that passes through binding 0. Each lane has a row of 64-bit slots there; the first says if it is active.
  struct Slot {
    uint32_t variable;  // By its id in the original shader, here and below.
    uint64_t offset;
    Type type;
    bool is_output;
  };

  Shader shader;
  std::vector<Slot> slots;        // From the second of a row on.
  std::vector<uint32_t> buffers;  // From binding 1 on.

  size_t slot_offset(int lane, size_t slot) const { return 8 * ((lane * (slots.size() + 1)) + slot + 1); }
  size_t active_offset(int lane) const { return slot_offset(lane, 0) - 8; }
};

Result<Harness> make_harness(const Shader& shader, int subgroup_size);

}  // namespace lockstep::device
