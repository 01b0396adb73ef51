// What is particular to each stage: its modes, its part of the interface, and what it hands to the pipeline.
#include <algorithm>

#include "fuzz/generator/idioms.h"
#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/foreign.h"
#include "ir/pipeline.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using enum Op;
using enum Stage;

constexpr uint32_t kPatchSize = 4;
constexpr uint32_t kMeshSize = 8;  // Its invocations, and as many vertices.
constexpr uint32_t kTriangle = 3;
constexpr uint32_t kMaxPatchSize = 32;

bool is_at_top(const Writer& w) { return w.in_entry() && w.b.region().construct() == nullptr && w.mix.jumps == 0; }

Type varying_type(Writer& w) { return w.one_of({kF32, kI32}).with_components(1 + static_cast<int>(w.random.below(4))); }

DataType per_vertex(Type type, uint32_t vertices) {
  DataType array = DataType::array(DataType::of(type), vertices);
  array.stride = kVertexStride;
  return array;
}

// The shader's one variable of a storage class that stages hand to each other.
Variable* stage_data(Writer& w, Storage storage, std::string_view storage_class, DataType type) {
  for (const auto& variable : w.shader.variables()) {
    if (variable->builtin == storage_class) return variable.get();
  }
  return w.declare(
      {.name = "handed", .storage = storage, .type = std::move(type), .builtin = std::string(storage_class)});
}

DataType payload_type(Writer& w) {
  if (w.chance(50)) return DataType::of(varying_type(w));
  std::vector<DataType> fields = {DataType::of(varying_type(w)), DataType::array(DataType::of(varying_type(w)), 2)};
  fields[0].name = "a";
  fields[1].name = "b";
  return DataType::structure(std::move(fields));
}

void read(Writer& w, Variable* variable) {
  Type type;
  w.publish(w.b.load(variable, w.path(*variable, type)));
}

void write(Writer& w, Variable* variable) {
  Type type;
  const Operands path = w.path(*variable, type);
  w.b.store(variable, path, w.value(type));
}

void read_vertex(Writer& w) {
  const uint32_t vertices = w.shader.stage == kGeometry ? kTriangle : kMaxPatchSize;
  read(w, w.declare({.name = "vertex", .storage = Storage::kInput, .type = per_vertex(varying_type(w), vertices)}));
}

// A fragment shader weighs the inputs of its triangle's vertices itself.
void read_corner(Writer& w) {
  const Type type = varying_type(w);
  Variable* corners = w.declare({.name = "corners",
                                 .storage = Storage::kInput,
                                 .type = per_vertex(type, kTriangle),
                                 .attributes = {{"PerVertexKHR"}}});
  const Operand corner = w.index_below(kTriangle);
  Instr* value = w.b.load(corners, {corner});
  if (type.is_float() && w.chance(70))
    value = w.decorate(w.b.fmul(w.add(value), w.load_builtin("BaryCoordKHR", kF32.with_components(3), {corner})));
  w.publish(value);
}

// Each invocation writes its own vertex. After a barrier it may read another's.
void write_vertex(Writer& w) {
  const bool is_patch = w.shader.stage == kTessControl;
  const uint32_t vertices = is_patch ? kPatchSize : kMeshSize;
  const Type type = varying_type(w);
  Variable* output =
      w.declare({.name = "vertex", .storage = Storage::kGroupOutput, .type = per_vertex(type, vertices)});
  const Operand own = w.lane_index();
  w.b.store(output, {own}, w.value(type));
  if (!is_patch || w.chance(40)) return;
  if (is_at_top(w)) w.b.emit({.op = kBarrier, .scope = kInvocationScope, .execution_scope = kWorkgroupScope});
  w.publish(w.b.load(output, {is_at_top(w) ? w.index_below(vertices) : own}));
}

// A shader has at most one.
void write_critical_section(Writer& w) {
  constexpr std::string_view kMode = "PixelInterlockOrderedEXT";
  if (has_attribute(w.shader.attributes, kMode)) return;
  w.shader.attributes.push_back({std::string(kMode)});
  w.b.emit({.op = kBeginInterlock});
  write_memory(w);
  w.b.emit({.op = kEndInterlock});
}

Variable* task_payload(Writer& w, Storage storage) {
  return stage_data(w, storage, kTaskPayload, DataType::array(DataType::of(varying_type(w)), kMeshSize));
}

Instr* load_scene(Writer& w) {
  DataType handle = DataType::of(kI64);
  handle.is_unsigned = true;
  return guard(
      w.b.load(w.declare({.name = "scene",
                          .storage = Storage::kUniform,
                          .type = handle,
                          .attributes = {{std::string(kForeignAttribute), std::string(kAccelerationStructureType)}}})));
}

void call_shader(Writer& w, Op op) {
  if (!w.mix.calls_shaders) return;
  const bool reports = op == kReportIntersection;
  Variable* payload = stage_data(w, Storage::kPayload,
                                 reports           ? kHitAttribute
                                 : op == kTraceRay ? kRayPayload
                                                   : kCallableData,
                                 payload_type(w));
  const PipelineOp& entry = *find_pipeline_op(op);
  if (w.chance(80)) write(w, payload);
  Operands sources;
  for (const PipelineOp::Parameter& parameter : entry.parameters)
    sources.push_back(parameter.name == "scene" ? load_scene(w) : w.value(parameter.type));
  Instr* call = w.b.emit({.op = op, .type = entry.result, .variable = payload}, sources);
  reports ? w.publish(call) : read(w, payload);
}

void leave_hit(Writer& w) {
  if (!w.in_entry()) return;
  Instr* branch = w.b.make_if(w.condition());
  Builder leaves(*branch->regions()[0]);
  leaves.emit({.op = w.one_of({kIgnoreIntersection, kTerminateRay})});
  leaves.emit({.op = kReturn});
  Builder(*branch->regions()[1]).break_to(branch);
}

void write_ray_statement(Writer& w) {
  const Stage stage = w.shader.stage;
  if (stage == kIntersection) return call_shader(w, kReportIntersection);
  if (stage != kRayGeneration && w.chance(50)) {
    Variable* incoming = stage_data(w, Storage::kPayload,
                                    stage == kCallable ? kIncomingCallableData : kIncomingRayPayload, payload_type(w));
    return w.chance(50) ? read(w, incoming) : write(w, incoming);
  }
  if ((stage == kAnyHit || stage == kClosestHit) && w.chance(30))
    return read(w, stage_data(w, Storage::kInput, kHitAttribute, DataType::of(kF32.with_components(2))));
  if (stage == kAnyHit) return leave_hit(w);
  call_shader(w, stage == kCallable || w.chance(35) ? kExecuteCallable : kTraceRay);
}

Instr* ask_query(Writer& w, const std::string& spelling, Type result, uint16_t traits, const Operands& sources) {
  return emit_foreign(w, spelling, {.op = kForeign, .type = result, .channel = 1, .pattern = traits}, sources);
}

}  // namespace

void write_ray_query(Writer& w) {
  if (!w.in_entry()) return;
  const Type point = kF32.with_components(3);
  ask_query(
      w,
      "OpRayQueryInitializeKHR(void,#(OpTypeRayQueryKHR),OpTypeAccelerationStructureKHR,u32,u32,f32x3,f32,f32x3,f32)",
      kVoid, kStartsObject | kIndependent,
      {load_scene(w), w.b.i32(4), w.b.i32(0xff), w.value(point), w.value(kF32), w.value(point), w.value(kF32)});
  for (uint32_t steps = 1 + w.random.below(2); steps > 0; --steps) {
    w.add(ask_query(w, "OpRayQueryProceedKHR(bool,#(OpTypeRayQueryKHR))", kBool, kIndependent, {}));
    w.publish(ask_query(w, "OpRayQueryGetIntersectionTypeKHR(u32,#(OpTypeRayQueryKHR),i32)", kI32,
                        kOnlyResult | kIndependent, {guard(w.b.i32(1))}));
  }
}

void write_pipeline(Writer& w) {
  if (w.b.function().is_builtin) return;
  switch (w.shader.stage) {
    case kCompute:
    case kVertex:
      return;
    case kFragment:
      if (w.chance(12)) read_corner(w);
      return is_at_top(w) && w.chance(8) ? write_critical_section(w) : void();
    case kTessControl:
      return w.chance(40) ? read_vertex(w) : write_vertex(w);
    case kTessEvaluation:
      return read_vertex(w);
    case kGeometry:
      if (w.chance(30)) return read_vertex(w);
      write_output(w);
      w.b.emit({.op = w.chance(75) ? kEmitVertex : kEndPrimitive});
      return;
    case kTask: {
      Variable* payload = task_payload(w, Storage::kGroupOutput);
      w.b.store(payload, {w.lane_index()}, w.value(payload->type.parts[0].value));
      return;
    }
    case kMesh:
      return w.chance(30) ? read(w, task_payload(w, Storage::kInput)) : write_vertex(w);
    default:
      return write_ray_statement(w);
  }
}

void begin_stage(Writer& w) {
  const auto declare = [&](std::initializer_list<std::string> modes) {
    for (const std::string& mode : modes) w.shader.attributes.push_back({mode});
  };
  const Stage stage = w.shader.stage;
  if (stage == kTessControl) w.shader.workgroup_size = {kPatchSize, 1, 1};
  if (stage == kTask || stage == kMesh) w.shader.workgroup_size = {kMeshSize, 1, 1};
  if (stage == kTessControl) declare({cat("OutputVertices.", kPatchSize)});
  if (stage == kTessEvaluation) declare({"SpacingEqual", "Triangles", "VertexOrderCw"});
  if (stage == kGeometry) declare({"OutputPoints", "OutputVertices.256", "Triangles"});
  if (stage == kMesh) {
    declare({"OutputPoints", cat("OutputPrimitivesEXT.", kMeshSize), cat("OutputVertices.", kMeshSize)});
    w.b.emit({.op = kSetMeshOutputs}, {w.b.i32(kMeshSize), w.b.i32(w.random.below(kMeshSize))});
  }
}

void end_stage(Writer& w) {
  if (w.shader.stage == kGeometry) w.b.emit({.op = kEmitVertex});
  if (w.shader.stage != kTask) return;
  const bool has_payload =
      std::ranges::any_of(w.shader.variables(), [](const auto& at) { return at->builtin == kTaskPayload; });
  const Operand groups = guard(w.b.iand(w.load_input(kI32, true), w.b.i32(7)));
  w.b.emit({.op = kEmitMeshTasks, .channel = static_cast<uint8_t>(has_payload ? 1 : 0)},
           {groups, w.b.i32(1), w.b.i32(1)});
}

}  // namespace lockstep::fuzz
