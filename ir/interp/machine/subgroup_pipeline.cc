// The instructions by which a Subgroup hands something to its pipeline, as events.h records them, and foreign ones.
#include <algorithm>

#include "ir/attributes.h"
#include "ir/interp/machine/opaque.h"
#include "ir/interp/machine/subgroup.h"
#include "ir/pipeline.h"
#include "ir/semantics/formula.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// The operand of a mode such as OutputVertices, which is part of its attribute's name.
std::optional<uint64_t> limit_of(const Shader& shader, std::string_view mode) {
  for (const Attribute& attribute : shader.attributes) {
    if (attribute.name.starts_with(cat(mode, '.'))) return Spelling{attribute.name}.number(mode.size() + 1);
  }
  return std::nullopt;
}

}  // namespace

// In the record of each active lane's next event.
void Subgroup::record_cell(uint32_t space, uint64_t offset, Type type, Word value) {
  for (const int lane : Each(domain_.active)) offsets_[lane] = (events_[lane] * kEventStride) + offset;
  access_lane_cells({.op = Op::kStore}, space, 0, type, value);
}

Word Subgroup::read_answer(Op op, uint64_t offset, Type type) {
  for (const int lane : Each(domain_.active)) offsets_[lane] = (events_[lane] * kEventStride) + offset;
  return access_lane_cells({.op = Op::kLoad}, world_.interface().event_space(op, true), 0, type, {});
}

// A record has no place of its own that a branch could leave open, so doubt about what goes into it spoils everything.
void Subgroup::hand_over(uint32_t space, uint64_t offset) {
  for (const int lane : Each(workgroup_.undecided.empty() ? 0 : domain_.active)) {
    if (const auto why = workgroup_.undecided.at({space, number_of(lane), offset}))
      return workgroup_.undecided.add_all(*why);
  }
}

void Subgroup::record_event(const Instr& instr, std::span<const Words> operands, std::span<const Type> types) {
  const Interface& interface = world_.interface();
  const uint32_t space = interface.event_space(instr.op, false);
  for (size_t i = 0; i < operands.size(); ++i) {
    for (int c = 0; c < types[i].components; ++c)
      record_cell(space, (i * kOperandStride) + (c * kEventCellStride), types[i].scalar(), operands[i][c]);
  }
  if (!instr.type.is_void()) define(instr, {}, {read_answer(instr.op, 0, instr.type)});
  uint64_t at = 0;
  for (const Cell& cell :
       instr.variable != nullptr ? cells_of(*instr.variable, kMaxPayloadCells) : std::vector<Cell>()) {
    const uint32_t payload = interface.space_of(shader_, *instr.variable);
    hand_over(payload, cell.address);
    record_cell(space, (operands.size() * kOperandStride) + at, cell.type,
                lane_cell(payload, cell.address, cell.type, domain_.active).word);
    if (writes_payload(instr))
      store_lanes(payload, cell.address, cell.type, read_answer(instr.op, kOperandStride + at, cell.type));
    at += kEventCellStride;
  }
  const Word count = domain_.temporary(32);
  for (const int lane : Each(domain_.active)) domain_.bits(count)[lane] = ++events_[lane];
  store_lanes(interface.event_count_space(), 0, kI32, count);
}

// An end of a primitive shows only in the vertex that follows it, and never between points.
void Subgroup::emit_vertex(const Instr& instr) {
  const uint64_t most = limit_of(shader_, "OutputVertices").value_or(UINT64_MAX);
  const Word starts = domain_.constant(1, 0);
  for (const int lane : Each(domain_.active)) {
    if (events_[lane] >= most)
      return stop(Ending::kUndefinedBehaviour, cat("lane ", number_of(lane), " emits more than ", most, " vertices"));
    domain_.bits(starts)[lane] = has(in_strip_[instr.pattern], lane) ? 0 : 1;
  }
  if (!has_attribute(shader_.attributes, "OutputPoints")) in_strip_[instr.pattern] |= domain_.active;

  for (const auto& variable : shader_.variables()) {
    if (variable->storage != Storage::kOutput) continue;
    const uint32_t space = world_.interface().space_of(shader_, *variable);
    for (const Cell& cell : cells_of(*variable, kMaxInterfaceCells)) {
      hand_over(space, cell.address);
      const std::string* stream = find_attribute(cell.attributes, "Stream");
      const Word value = domain_.copy(lane_cell(space, cell.address, cell.type, 0).word);
      if ((stream != nullptr ? *stream : "0") == cat(instr.pattern))
        record_cell(space, kEventStride + cell.address, cell.type, value);
      domain_.make_undefined(value, domain_.active);
      store_lanes(space, cell.address, cell.type, value);
    }
  }
  record_event(instr, std::array{Words{domain_.constant(32, instr.pattern)}, Words{starts}}, std::array{kI32, kBool});
}

void Subgroup::set_mesh_outputs(std::span<const Words> counts) {
  const auto first = [&](size_t i) { return domain_.bits(counts[i][0])[lowest(domain_.active)]; };
  workgroup_.mesh_counts = {first(0), first(1)};
  if (first(0) > limit_of(shader_, "OutputVertices").value_or(UINT64_MAX) ||
      first(1) > limit_of(shader_, "OutputPrimitivesEXT").value_or(UINT64_MAX))
    stop(Ending::kUndefinedBehaviour,
         cat("a mesh of ", first(0), " vertices and ", first(1), " primitives is too large"));
}

void Subgroup::run_pipeline(const Instr& instr) {
  memory_.note_outside_influence();
  if (instr.op == Op::kForeign) return run_foreign(instr);
  if (instr.op == Op::kEmitVertex) return emit_vertex(instr);
  if (instr.op == Op::kEndPrimitive) in_strip_[instr.pattern] &= ~domain_.active;
  if (!is_recorded(instr.op)) return;

  std::vector<Words> operands;
  std::vector<Type> types;
  for (const PipelineOp::Parameter& parameter : find_pipeline_op(instr.op)->parameters) {
    Words& value = operands.emplace_back(read(instr.src(types.size())));
    if (parameter.used_bits != ~uint64_t{0}) value[0] = formula::operator&(value[0], parameter.used_bits);
    types.push_back(parameter.type);
  }
  if (instr.op == Op::kSetMeshOutputs) set_mesh_outputs(operands);
  // The counts of a workgroup are one value.
  for (const Words& count : instr.info().has(kConvergent) ? std::span(operands) : std::span<Words>()) {
    if (domain_.lanes_where(formula::eq(count[0], domain_.read_first(count[0]))) != domain_.active ||
        domain_.active != launched_)
      return stop(Ending::kBrokenAssumption, cat("the lanes do not agree on ", instr.info().name));
  }
  if (operands.empty()) {
    operands.push_back({domain_.constant(1, 1)});
    types.push_back(kBool);
  }
  record_event(instr, operands, types);
}

void Subgroup::run_foreign(const Instr& instr) {
  if (run_callback(instr) || run_on_matrices(instr)) return;
  const bool is_independent = (instr.pattern & kIndependent) != 0;
  if (instr.variable != nullptr || (!is_independent && (instr.pattern & kOnlyResult) == 0)) {
    const std::string& name = instr.callee->name;
    return stop(Ending::kUnsupported, cat(name.substr(0, name.find('(')), " cannot be run"));
  }
  Word object;
  if (instr.channel != 0) {
    const auto [entry, added] = objects_.try_emplace(instr.channel);
    if (added) domain_.fill(entry->second = {&domain_, domain_.add_lasting(1), 64}, 0);
    if ((instr.pattern & kStartsObject) != 0) domain_.assign(entry->second, domain_.constant(64, 0));
    object = (instr.pattern & kOnlyResult) != 0 ? domain_.copy(entry->second) : entry->second;
  }
  Words result = call_unknown(domain_, instr, read_sources(instr), world_.inputs(),
                              is_independent ? Answer::kIndependent : Answer::kUnknown, object);
  // A candidate is a triangle or a box, and what is committed nothing or a triangle.
  if (instr.callee->name.starts_with("OpRayQueryGetIntersectionTypeKHR(") && instr.type == kI32)
    result[0] = formula::operator&(result[0], 1);
  define(instr, instr.srcs(), result);
}

}  // namespace lockstep::interp
