#include "ir/pipeline.h"

#include <algorithm>

#include "ir/attributes.h"
#include "ir/foreign.h"

namespace lockstep {
namespace {

using enum Stage;
using Parameter = PipelineOp::Parameter;
using Payload = PipelineOp::Payload;

constexpr Type kPoint = kF32.with_components(3);

template <Stage... kStages>
constexpr Stage kIn[] = {kStages...};

constexpr Parameter kCounts[] = {{"vertices", kI32}, {"primitives", kI32}};
constexpr Parameter kGroups[] = {{"x", kI32}, {"y", kI32}, {"z", kI32}};
// SPV_KHR_ray_tracing says of OpTraceRayKHR which bits it uses.
constexpr Parameter kRay[] = {{"scene", kI64},           {"flags", kI32},
                              {"cull_mask", kI32, 0xff}, {"sbt_offset", kI32, 0xf},
                              {"sbt_stride", kI32, 0xf}, {"miss_index", kI32, 0xffff},
                              {"origin", kPoint},        {"t_min", kF32},
                              {"direction", kPoint},     {"t_max", kF32}};
constexpr Parameter kCallee[] = {{"sbt_index", kI32}};
constexpr Parameter kHit[] = {{"t", kF32}, {"kind", kI32}};

constexpr PipelineOp kOps[] = {
    {Op::kEmitVertex, kIn<kGeometry>},
    {Op::kEndPrimitive, kIn<kGeometry>},
    {Op::kSetMeshOutputs, kIn<kMesh>, kCounts},
    {.op = Op::kEmitMeshTasks, .stages = kIn<kTask>, .parameters = kGroups, .ends_shader = true},
    {Op::kTraceRay, kIn<kRayGeneration, kClosestHit, kMiss>, kRay, Payload::kExchanged},
    {Op::kExecuteCallable, kIn<kRayGeneration, kClosestHit, kMiss, kCallable>, kCallee, Payload::kExchanged},
    {Op::kReportIntersection, kIn<kIntersection>, kHit, Payload::kRead, kBool},
    {.op = Op::kIgnoreIntersection, .stages = kIn<kAnyHit>, .ends_shader = true},
    {.op = Op::kTerminateRay, .stages = kIn<kAnyHit>, .ends_shader = true},
    {Op::kBeginInterlock, kIn<kFragment>},
    {Op::kEndInterlock, kIn<kFragment>},
};

}  // namespace

std::span<const PipelineOp> pipeline_ops() { return kOps; }

const PipelineOp* find_pipeline_op(Op op) {
  const PipelineOp* found = std::ranges::find(kOps, op, &PipelineOp::op);
  return found != std::end(kOps) ? found : nullptr;
}

bool runs_shaders(const Instr& instr) {
  if (instr.op == Op::kForeign) return (instr.pattern & kRunsShaders) != 0;
  return instr.op == Op::kTraceRay || instr.op == Op::kExecuteCallable || instr.op == Op::kReportIntersection;
}

bool runs_shaders(const Shader& shader) {
  return is_ray_tracing(shader.stage) && std::ranges::any_of(shader.functions(), [](const auto& function) {
           return std::ranges::any_of(function->instructions(), [](const Instr* each) { return runs_shaders(*each); });
         });
}

bool is_per_primitive(const Variable& output) {
  return output.builtin.ends_with("IndicesEXT") || has_attribute(output.attributes, "PerPrimitiveEXT") ||
         std::ranges::any_of(output.type.parts[0].parts,
                             [](const DataType& field) { return has_attribute(field.attributes, "PerPrimitiveEXT"); });
}

bool writes_payload(const Instr& instr) {
  return instr.is(OpClass::kPipeline) && instr.variable != nullptr && instr.op != Op::kReportIntersection;
}

}  // namespace lockstep
