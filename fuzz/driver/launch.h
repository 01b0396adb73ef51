// A module just as it is, on inputs that a device can be given, and what the interpreter says that it must then write.
//
// A compute shader is one workgroup, whose lanes fill its subgroups in the order of their indices. A fragment shader
// covers the frame, with its quads at even coordinates. Vulkan promises neither, and every known driver does both.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/driver/device.h"
#include "ir/interp/machine/error_bound.h"
#include "ir/interp/machine/inputs.h"
#include "ir/narrowing.h"
#include "ir/shader.h"

namespace lockstep::device {

// A scalar in the memory of a run.
struct Cell {
  std::string name;
  int lane = kAllLanes;  // Of a fragment's output.
  uint32_t buffer = 0;
  uint64_t offset = 0;
  Type type;
  interp::Tracked value;
  bool is_undefined = false;
  Address address = {};
};

struct Expectation {
  Inputs inputs;
  Memory memory;  // At the start. What is not read is 0.
  std::vector<Cell> reads;
  std::vector<Cell> writes;
  bool pins_something = false;
  bool has_huge_floats = false;  // Among its inputs or constants.
};

struct Disagreement {
  Cell expected;
  uint64_t actual = 0;
};

class Launch {
 public:
  // `shader` is the module's import, and must outlive this. It is `unsupported` unless the shader is a compute or a
  // fragment shader whose interface is buffers, push constants, a fragment's position and its colours.
  static Result<Launch> of(const Shader& shader, std::span<const uint32_t> module, int subgroup_size);

  const Job& job() const { return job_; }
  Inputs inputs(Fill fill, uint64_t seed) const;
  // Nothing if the run is undefined, does not end soon, or may take more than one path. What `other` reads is given
  // too.
  std::optional<Expectation> expect(const Inputs& inputs, const NarrowingMap& narrowing,
                                    const Shader* other = nullptr) const;
  // The same run with as many inputs 0 as `still_fails` allows.
  Expectation simplify(Expectation expected, const NarrowingMap& narrowing, const Shader* other,
                       const std::function<bool(const Expectation&)>& still_fails) const;
  // Also of bytes that nothing should have written.
  std::vector<Disagreement> disagreements(const Expectation& expected, const Memory& actual) const;

 private:
  explicit Launch(const Shader& shader) : shader_(&shader) {}
  Result<> bind(const Variable& variable);

  const Shader* shader_;
  Job job_;
  std::vector<const Variable*> variables_;  // For each binding.
  std::vector<size_t> sizes_;               // Likewise.
};

}  // namespace lockstep::device
