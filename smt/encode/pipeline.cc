// What a shader hands to its pipeline, and foreign instructions. Each is an effect: the two shaders have the same ones
// in the same order, with the same operands and payload, and so get the same unknown answers.
#include "ir/pipeline.h"

#include "ir/semantics/formula.h"
#include "smt/encode/encoder.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {

void Encoder::forget_outputs() {
  for (const auto& variable : subject_.shader.variables()) {
    if (variable->storage != Storage::kOutput) continue;
    for (const Cell& cell : cells_of(*variable, kMaxInterfaceCells)) {
      const Space space = space_of(*variable, cell.type.bits);
      if (!std::ranges::contains(output_spaces_, space)) continue;
      const Term anything = lanes_.undefined(terms_.constant(space.width, 0), mix(space.width, cell.address));
      out_.memory.write(space, lanes_.path, {cell.address}, anything);
    }
  }
}

void Encoder::run_pipeline(const Instr& instr) {
  const PipelineOp* entry = find_pipeline_op(instr.op);
  Effect effect{.name = std::string(entry != nullptr ? instr.info().name : instr.callee->name), .guard = lanes_.path};
  if (instr.pattern != 0 || instr.channel != 0) append(effect.name, " (", instr.pattern, ", ", instr.channel, ')');
  for (size_t i = 0; i < instr.num_srcs(); ++i) {
    const Words value = read(instr.src(i));
    const uint64_t used = entry != nullptr ? entry->parameters[i].used_bits : ~uint64_t{0};
    for (int c = 0; c < instr.src(i).components; ++c)
      effect.args.push_back(used == ~uint64_t{0} ? value[c].id : formula::operator&(value[c], used).id);
  }
  const std::vector<Cell> payload =
      instr.variable != nullptr ? cells_of(*instr.variable, kMaxPayloadCells) : std::vector<Cell>();
  for (const Cell& cell : payload)
    effect.args.push_back(read_cell(space_of(*instr.variable, cell.type.bits), {cell.address}, cell.type));

  const bool orders_memory = runs_shaders(instr) || instr.op == Op::kBeginInterlock || instr.op == Op::kEndInterlock;
  if (orders_memory) effect.published = shared_spaces_;
  // To write a mesh before its counts are set is undefined, so AFTER may have written only what BEFORE has.
  for (const Space& space : instr.op == Op::kSetMeshOutputs ? std::span(shared_spaces_) : std::span<Space>()) {
    if (space.name.starts_with("out")) effect.published.push_back(space);
  }
  if (instr.op == Op::kEmitVertex) effect.published = output_spaces_;
  define(instr, add_effect(instr, std::move(effect), orders_memory ? everywhere() : Footprint{}));
  if (instr.op == Op::kEmitVertex) forget_outputs();
  for (size_t i = 0; writes_payload(instr) && i < payload.size(); ++i) {
    const Word answer = effect_result(payload[i].type, out_.effects.back().number, kMaxComponents + i);
    out_.memory.write(space_of(*instr.variable, answer.width), lanes_.path, {payload[i].address}, answer.id);
  }
}

}  // namespace lockstep::smt
