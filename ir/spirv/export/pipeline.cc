// Emitting vertices and meshes, tracing rays, and the like.
#include "ir/pipeline.h"

#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {

Id emit_pipeline(Emitter& e, const Instr& instr) {
  const PipelineOp& entry = *find_pipeline_op(instr.op);
  Code code = find_twin(pipeline_twins(), instr.op)->code;
  Words operands;
  for (const Operand& source : instr.srcs()) {
    const bool is_scene = instr.op == Op::kTraceRay && operands.empty();
    operands.push_back(is_scene ? e.opaque_operand(source, e.w.shared(Code::OpTypeAccelerationStructureKHR, 0, {}))
                                : e.operand(source));
  }
  if (entry.payload == PipelineOp::Payload::kExchanged) {
    const bool is_of_nvidia = e.w.has(Capability::RayTracingNV) && !e.w.has(Capability::RayTracingKHR);
    if (is_of_nvidia) code = instr.op == Op::kTraceRay ? Code::OpTraceNV : Code::OpExecuteCallableNV;
    operands.push_back(is_of_nvidia ? e.w.u32(instr.variable->id) : e.out.variables[instr.variable].id);
  }
  if (instr.pattern != 0 && (instr.op == Op::kEmitVertex || instr.op == Op::kEndPrimitive)) {
    e.w.require(Capability::GeometryStreams);
    code = instr.op == Op::kEmitVertex ? Code::OpEmitStreamVertex : Code::OpEndStreamPrimitive;
    operands.push_back(e.w.u32(instr.pattern));
  }
  for (const auto& variable : e.out.shader.variables()) {
    if (instr.op == Op::kEmitMeshTasks && instr.channel != 0 && variable->builtin == kTaskPayload &&
        operands.size() == 3)
      operands.push_back(e.out.variables[variable.get()].id);
  }
  if (!entry.result.is_void()) return e.emit(code, e.w.type(entry.result), std::move(operands));
  e.act(code, operands);
  return 0;
}

}  // namespace lockstep::spirv
