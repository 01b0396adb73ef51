// The instructions by which a shader hands something to the rest of its pipeline.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/shader.h"

namespace lockstep {

struct PipelineOp {
  struct Parameter {
    std::string_view name;
    Type type;
    uint64_t used_bits = ~uint64_t{0};  // The others are ignored.
  };
  enum class Payload : uint8_t { kNone, kRead, kExchanged };

  Op op;
  std::span<const Stage> stages;
  std::span<const Parameter> parameters = {};
  Payload payload = Payload::kNone;
  Type result = kVoid;
  bool ends_shader = false;  // A return must follow.
};

// All of the class kPipeline but `foreign`, whose callee says what it takes.
std::span<const PipelineOp> pipeline_ops();
const PipelineOp* find_pipeline_op(Op op);

// Other shaders may run before it ends. They may write any buffer, and the lane may come back in another subgroup.
bool runs_shaders(const Instr& instr);
bool runs_shaders(const Shader& shader);
// Of a mesh shader's arrays of outputs; the others have an element for each vertex.
bool is_per_primitive(const Variable& output);
// Whether it leaves its payload with new contents.
bool writes_payload(const Instr& instr);

// A payload is handed over cell by cell.
inline constexpr size_t kMaxPayloadCells = 4096;

}  // namespace lockstep
