// Barriers, discards, and what a shader hands to the rest of its pipeline.

#include "ir/pipeline.h"

#include <algorithm>

#include "ir/coherence.h"
#include "ir/foreign.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

uint8_t scope_of(const Context& c, std::string_view key) {
  constexpr std::pair<std::string_view, Scope> kScopes[] = {
      {"NONE", kInvocationScope},        {"INVOCATION", kInvocationScope}, {"SUBGROUP", kSubgroupScope},
      {"SHADER_CALL", kShaderCallScope}, {"WORKGROUP", kWorkgroupScope},   {"QUEUE_FAMILY", kQueueFamilyScope},
      {"DEVICE", kDeviceScope}};
  for (const auto& [name, scope] : kScopes) {
    if (c.text(key) == name) return scope;
  }
  c.refuse(cat("the scope '", c.text(key), "'"));
}

void translate_barrier(Context& c) {
  constexpr std::pair<std::string_view, uint32_t> kBits[] = {{"ACQ", kAcquire},
                                                             {"REL", kRelease},
                                                             {"AVAILABLE", kMakeAvailable},
                                                             {"VISIBLE", kMakeVisible},
                                                             {"ssbo", kBufferMemory},
                                                             {"global", kBufferMemory},
                                                             {"task_payload", kOutputMemory | kBufferMemory},
                                                             {"shared", kSharedMemory},
                                                             {"image", kImageMemory},
                                                             {"shader_out", kOutputMemory}};
  uint32_t semantics = 0;
  const std::string words = cat(c.text("mem_semantics"), '|', c.text("mem_modes"));
  for (const auto& [word, bits] : kBits) semantics |= std::ranges::contains(split(words, '|'), word) ? bits : 0;
  if ((semantics & (kAcquire | kRelease)) == (kAcquire | kRelease)) semantics ^= kAcquire | kRelease | kAcquireRelease;
  if ((semantics & kSharedMemory) != 0 && !has_workgroup(c.shader.stage))
    semantics |= kBufferMemory;  // See offsets.cc.
  const bool waits = c.text("execution_scope") != "NONE";
  c.b.emit({.op = waits ? Op::kBarrier : Op::kMemoryBarrier,
            .scope = scope_of(c, "memory_scope"),
            .execution_scope = waits ? scope_of(c, "execution_scope") : uint8_t{0},
            .pattern = semantics});
}

// The first sources are the operation's parameters.
Instr* hand_over(Context& c, Op op, Variable* payload = nullptr) {
  const PipelineOp& entry = *find_pipeline_op(op);
  Operands sources;
  for (const PipelineOp::Parameter& parameter : entry.parameters) {
    Value value = op == Op::kEmitMeshTasks ? Value{c.component(0, sources.size())} : c.value(sources.size());
    for (Operand& each : value) each = c.as(each, parameter.type.scalar());
    sources.push_back(c.compose(value));
  }
  if (c.number("stream_id") != 0) {
    c.uses.assumptions.emplace("each output stays in its stream, which a declaration does not give");
    c.uses.doubts.emplace("which stream an output belongs to is not known");
  }
  const InstrData data{.op = op,
                       .type = entry.result,
                       .channel = static_cast<uint8_t>(c.at->name.ends_with("payload_deref") ? 1 : 0),
                       .pattern = c.number("stream_id"),
                       .variable = payload};
  if (!entry.ends_shader) return c.b.emit(data, sources);
  c.when(c.b.boolean(true), [&] {
    c.b.emit(data, sources);
    c.b.emit({.op = Op::kReturn});
  });
  return nullptr;
}

Variable* hit_attributes(Context& c) {
  const auto found = std::ranges::find(c.print.variables, "ray_hit_attrib", &Declaration::mode);
  return found != c.print.variables.end() ? variable_of(c, *root_of(c, *found), {}) : nullptr;
}

// A query has state of its own. Its number is its place among the queries, in the order of their first use.
void translate_ray_query(Context& c) {
  const Pointer& query = c.pointer(0);
  if (!query.path.empty()) c.refuse("an array of ray queries");
  const std::string key = cat(query.root->declaration->name, ' ', query.root->instance);
  const auto object = static_cast<uint8_t>(c.ray_queries.try_emplace(key, c.ray_queries.size() + 1).first->second);
  Value arguments;
  for (size_t i = 1; i < c.at->sources.size(); ++i) arguments.append_range(c.value(i));
  const std::string& name = c.at->name;
  const uint32_t traits =
      kIndependent | (name == "rq_load" ? kOnlyResult : 0) | (name == "rq_initialize" ? kStartsObject : 0);
  const std::string question =
      cat(name, '.', c.text("ray_query_value"), '.', c.text("committed"), '.', c.text("column"), '.');
  if (c.at->bits == 0) {
    c.effect(name, kVoid, arguments, traits, object);
  } else {
    c.define_each([&](int i) { return c.effect(cat(question, i), c.result_type(), arguments, traits, object); });
  }
}

// Where either print packs two halves, both export two. An error bound holds for a half, but is lost in a word's bits.
void export_component(Context& c, uint32_t component, Operand value) {
  const std::string target = cat("export.", c.number("base"), '.', value.type().bits);
  const std::string in_halves = cat("halves of ", target, '.', component);
  const bool is_packed = value.def->op == Op::kPack32;
  if (is_packed) c.layouts.note(in_halves);
  if (!c.layouts.knows(in_halves)) return store_cell(c, {{true, target}, 4 * component, {value.type()}}, value);
  const Operand low = is_packed ? value.def->src(0) : c.resize(value, 16);
  const Operand high = is_packed ? value.def->src(1) : c.op(Op::kUnpack32High, {c.as_int(value)});
  store_cell(c, {{true, target + ".low"}, 4 * component, {kF16}}, low);
  store_cell(c, {{true, target + ".high"}, 4 * component, {kF16}}, high);
}

// An export is all that comes of a shader on AMD's GPUs, so what it carries is an output too.
void translate_export(Context& c) {
  constexpr uint32_t kCompressed = 1;  // Then each component is two halves, and has two bits of the mask.
  const Value value = c.value(0);
  for (size_t i = 0; i < value.size(); ++i) {
    const bool is_sent = (c.number("flags") & kCompressed) != 0
                             ? i < 2 && (c.is_written(2 * i) || c.is_written((2 * i) + 1))
                             : c.is_written(i);
    if (is_sent) export_component(c, static_cast<uint32_t>(i), value[i]);
  }
  c.uses.forms.insert(c.at->name);
  c.effect(cat("export_amd.", c.number("base"), '.', c.number("flags"), '.', c.text("wrmask")), kVoid, {},
           kIndependent);
}

bool translate_fragment(Context& c) {
  const std::string& name = c.at->name;
  const bool demotes = name == "demote" || name == "demote_if";
  if (demotes || name == "terminate" || name == "terminate_if") {
    c.when(name.ends_with("_if") ? c.as_bool(c.scalar(0)) : c.b.boolean(true),
           [&] { c.b.emit({.op = demotes ? Op::kDemote : Op::kDiscard}); });
  } else if (name == "is_helper_invocation") {
    c.define(c.as(c.b.emit({.op = Op::kIsHelper, .type = kBool}), c.result_type()));
  } else if (name == "is_sparse_texels_resident") {
    c.define(c.as(c.op(Op::kI2b, {c.index(0)}), c.result_type()));
  } else if (name == "sparse_residency_code_and") {
    c.define(c.b.iand(c.index(0), c.index(1)));
  } else {
    return name == "nop";
  }
  return true;
}

}  // namespace

bool translate_pipeline(Context& c) {
  constexpr std::pair<std::string_view, Op> kPlain[] = {
      {"emit_vertex", Op::kEmitVertex},
      {"emit_vertex_with_counter", Op::kEmitVertex},
      {"end_primitive", Op::kEndPrimitive},
      {"end_primitive_with_counter", Op::kEndPrimitive},
      {"launch_mesh_workgroups", Op::kEmitMeshTasks},
      {"launch_mesh_workgroups_with_payload_deref", Op::kEmitMeshTasks},
      {"ignore_ray_intersection", Op::kIgnoreIntersection},
      {"terminate_ray", Op::kTerminateRay},
      {"begin_invocation_interlock", Op::kBeginInterlock},
      {"end_invocation_interlock", Op::kEndInterlock}};
  const std::string& name = c.at->name;
  const auto* const plain = std::ranges::find(kPlain, name, [](const auto& each) { return each.first; });
  if (plain != std::end(kPlain)) {
    if (name.ends_with("_with_counter")) define_as_effect(c, false, false);
    hand_over(c, plain->second);
  } else if (name == "barrier") {
    translate_barrier(c);
  } else if (name == "set_vertex_and_primitive_count" && c.shader.stage == Stage::kMesh) {
    hand_over(c, Op::kSetMeshOutputs);
  } else if ((name == "trace_ray" || name == "execute_callable") && c.definition(c.at->sources.size() - 1).pointer) {
    hand_over(c, name == "trace_ray" ? Op::kTraceRay : Op::kExecuteCallable,
              payload_of(c, c.pointer(c.at->sources.size() - 1)));
  } else if (name == "report_ray_intersection") {
    c.define(hand_over(c, Op::kReportIntersection, hit_attributes(c)));
  } else if (name.starts_with("rq_")) {
    translate_ray_query(c);
  } else {
    return translate_fragment(c);
  }
  return true;
}

bool translate_export_amd(Context& c) {
  if (c.at->name == "export_amd") translate_export(c);
  return c.at->name == "export_amd";
}

}  // namespace lockstep::nir
