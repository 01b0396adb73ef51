// Emitting vertices and meshes, tracing rays, and the like.
#include "ir/pipeline.h"

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// NVIDIA's instructions name their payload by its location.
Variable* payload_of(Context& c, const Inst& inst, Id operand) {
  Variable* payload = nullptr;
  if (inst.code == Code::OpTraceNV || inst.code == Code::OpExecuteCallableNV) {
    const StorageClass storage =
        inst.code == Code::OpTraceNV ? StorageClass::RayPayloadKHR : StorageClass::CallableDataKHR;
    payload = c.interface.find_payload(storage, c.module.constant(operand, "a payload's location"));
  } else if (c.pointer(operand).indices.empty()) {
    payload = c.pointer(operand).variable;
  }
  if (payload == nullptr) refuse(cat(inst.name(), " of a payload that is not known"));
  return payload;
}

}  // namespace

bool import_pipeline(Context& c, const Inst& inst) {
  const Twin* twin = find_twin(pipeline_twins(), inst.code);
  if (twin == nullptr) return false;
  const PipelineOp& entry = *find_pipeline_op(twin->op);
  const size_t count = entry.parameters.size();
  InstrData data{.op = entry.op, .type = entry.result};
  if (entry.payload == PipelineOp::Payload::kExchanged) {
    data.variable = payload_of(c, inst, inst[count]);
  } else if (entry.payload == PipelineOp::Payload::kRead) {
    data.variable = c.interface.find_payload(StorageClass::HitAttributeKHR);
  } else if (inst.args.size() > count && entry.op == Op::kEmitMeshTasks) {
    data.channel = 1;
  } else if (inst.args.size() > count) {
    data.pattern = c.module.constant(inst[0], "a stream");
  }
  Leaves sources;
  for (size_t i = 0; i < count; ++i) sources.push_back(c.leaf(inst[i]));
  Instr* effect = c.emit(data, sources);
  if (!entry.result.is_void()) c.define(effect);
  return true;
}

}  // namespace lockstep::spirv
