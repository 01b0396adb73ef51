// A function's tree as SPIR-V blocks. A `block` is a switch with only a default. A loop has a header of its own, and a
// continue target that only gathers the phis, so that importing it again gives the same tree. Code that nothing reaches
// is left out.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "ir/pipeline.h"
#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

bool is_only_jump(const Region& region) { return region.first() == region.last(); }

// For an `if` that only decides whether to leave its loop: that break.
const Instr* loop_exit_of(const Instr& construct) {
  if (construct.op != Op::kIf || construct.jumps().size() != 1 || !construct.exit_phis().empty()) return nullptr;
  if (!std::ranges::all_of(construct.regions(), [](const Region* arm) { return is_only_jump(*arm); })) return nullptr;
  for (const Region* arm : construct.regions()) {
    if (arm->last()->op == Op::kBreak && arm->last()->target()->op == Op::kLoop) return arm->last();
  }
  return nullptr;
}

class FunctionWriter {
 public:
  FunctionWriter(Output& output, const Function& function)
      : e_(output, function), w_(output.writer), function_(function) {}

  void write() {
    write_signature();
    start(w_.new_id());
    for (const Declared& variable : e_.out.variables.all()) {
      if (variable.owner == &function_)
        e_.act(Code::OpVariable, {variable.pointer_type, variable.id, word(variable.storage)});
    }
    write_region(function_.body());
    for (const Block& block : blocks_) {
      append(w_.functions, Code::OpLabel, {block.label});
      w_.functions.append_range(block.phis);
      w_.functions.append_range(block.body);
    }
    append(w_.functions, Code::OpFunctionEnd);
  }

 private:
  struct Block {
    Id label;
    Words phis;
    Words body;
  };
  // An edge into a place with phis, and what it gives each of them.
  struct Arrival {
    Id from;
    Words values;
  };
  struct Place {
    Id label = 0;
    std::vector<Arrival> arrivals;
  };
  struct Targets {
    Place end;
    Place again;
  };

  void write_signature() {
    Words types = {w_.type(function_.return_type)};
    for (const Instr* param : function_.params()) types.push_back(w_.type(param->type));
    const Id id = e_.out.functions[&function_];
    e_.block = &w_.functions;
    e_.act(Code::OpFunction, {types[0], id, 0, w_.shared(Code::OpTypeFunction, 0, types)});
    w_.name(id, function_.name);
    // An integer would have to be signed to be relaxed, and leaving it highp is always allowed.
    const auto relax = [&](Id what, Type type, Precision precision) {
      if (is_relaxed(precision) && type.scalar() == kF32) w_.decorate(what, Decoration::RelaxedPrecision);
    };
    relax(id, function_.return_type, function_.return_precision);
    for (const Instr* param : function_.params()) {
      const Id value = e_.emit_for(*param, Code::OpFunctionParameter, w_.type(param->type), {});
      relax(value, param->type, param->precision);
      e_.define(*param, value);
    }
  }

  Block& start(Id label) {
    e_.block = &blocks_.emplace_back(label).body;
    return blocks_.back();
  }

  Id type_of(const Instr& phi) {
    return e_.opaque_type(phi) != 0 ? e_.opaque_type(phi) : w_.type(phi.type, runs_relaxed_and_signed(phi));
  }

  Arrival arrive(const Instr& edge, const std::vector<Instr*>& phis) {
    Arrival arrival{blocks_.back().label};
    for (const Instr* phi : phis) {
      const Operand& source = phi->incoming(&edge);
      const Id opaque = e_.opaque_type(*phi);
      arrival.values.push_back(opaque != 0 ? e_.opaque_operand(source, opaque)
                                           : e_.operand(source, runs_relaxed_and_signed(*phi)));
    }
    return arrival;
  }

  // The ids of the phis that open the current block.
  Words open_phis(const std::vector<Instr*>& phis) {
    Words ids;
    for (const Instr* phi : phis) {
      ids.push_back(w_.new_id());
      w_.name(ids.back(), phi->name);
      if (runs_relaxed(*phi)) w_.decorate(ids.back(), Decoration::RelaxedPrecision);
      e_.define(*phi, e_.from_signed(ids.back(), phi->type, runs_relaxed_and_signed(*phi)));
    }
    return ids;
  }

  void fill_phis(Block& block, const std::vector<Instr*>& phis, const Words& ids,
                 const std::vector<Arrival>& arrivals) {
    for (size_t i = 0; i < phis.size(); ++i) {
      Words operands = {type_of(*phis[i]), ids[i]};
      for (const Arrival& arrival : arrivals) operands.append_range(Words{arrival.values[i], arrival.from});
      append(block.phis, Code::OpPhi, operands);
    }
  }

  Id note_jump(const Instr& jump) {
    Targets& targets = targets_[jump.target()];
    Place& place = jump.op == Op::kBreak ? targets.end : targets.again;
    place.arrivals.push_back(arrive(jump, jump.fed_phis()));
    return place.label;
  }

  void write_jump(const Instr& jump) {
    if (jump.op == Op::kBreak || jump.op == Op::kContinue) return e_.act(Code::OpBranch, {note_jump(jump)});
    if (jump.op == Op::kUnreachable) return e_.act(Code::OpUnreachable);
    if (jump.op == Op::kDiscard) {
      const bool is_new = w_.minor_version() >= 6 || w_.has("SPV_KHR_terminate_invocation");
      return e_.act(is_new ? Code::OpTerminateInvocation : Code::OpKill);
    }
    jump.num_srcs() == 0 ? e_.act(Code::OpReturn) : e_.act(Code::OpReturnValue, {e_.operand(jump.src(0))});
  }

  void write_loop(const Instr& loop, Targets& targets) {
    const std::vector<Instr*> phis = loop.header_phis();
    const Arrival entering = arrive(loop, phis);
    const Id header_label = w_.new_id();
    const Id body_label = w_.new_id();
    targets.again.label = w_.new_id();
    e_.act(Code::OpBranch, {header_label});
    Block& header = start(header_label);
    const Words ids = open_phis(phis);
    e_.act(Code::OpLoopMerge, {targets.end.label, targets.again.label, 0});
    e_.act(Code::OpBranch, {body_label});
    start(body_label);
    write_region(*loop.regions()[0]);

    Block& latch = start(targets.again.label);
    const std::vector<Arrival>& arrivals = targets.again.arrivals;
    Arrival back{latch.label};
    for (size_t i = 0; i < phis.size(); ++i) {
      if (arrivals.empty()) {
        back.values.push_back(w_.shared(Code::OpUndef, type_of(*phis[i]), {}));
      } else {
        back.values.push_back(arrivals.size() == 1 ? arrivals[0].values[i] : w_.new_id());
      }
    }
    if (arrivals.size() > 1) fill_phis(latch, phis, back.values, arrivals);
    e_.act(Code::OpBranch, {header_label});
    fill_phis(header, phis, ids, {entering, back});
  }

  void write_selection(const Instr& construct, Id merge) {
    Words labels;
    for (size_t i = 0; i < construct.regions().size(); ++i) labels.push_back(w_.new_id());
    Words operands = {construct.op == Op::kBlock ? w_.u32(0) : e_.operand(construct.src(0))};
    operands.append_range(construct.op == Op::kIf ? labels : Words{labels.back()});
    for (size_t i = 0; construct.op == Op::kSwitch && i < labels.size(); ++i) {
      for (const uint64_t value : construct.regions()[i]->cases) {
        operands.append_range(literal(construct.src(0).type(), value));
        operands.push_back(labels[i]);
      }
    }
    e_.act(Code::OpSelectionMerge, {merge, 0});
    e_.act(construct.op == Op::kIf ? Code::OpBranchConditional : Code::OpSwitch, operands);
    for (size_t i = 0; i < labels.size(); ++i) {
      start(labels[i]);
      write_region(*construct.regions()[i]);
    }
  }

  // As one conditional branch, which is how loop optimisers expect a loop's test.
  void write_loop_exit(const Instr& construct, const Instr& exit) {
    Words operands = {e_.operand(construct.src(0)), note_jump(exit), w_.new_id()};
    const Id onward = operands[2];
    if (exit.region() != construct.regions()[0]) std::swap(operands[1], operands[2]);
    e_.act(Code::OpBranchConditional, operands);
    start(onward);
  }

  // Returns whether anything gets past it.
  bool write_construct(const Instr& construct) {
    Targets& targets = targets_[&construct];
    targets.end.label = w_.new_id();
    construct.op == Op::kLoop ? write_loop(construct, targets) : write_selection(construct, targets.end.label);
    Block& merge = start(targets.end.label);
    if (targets.end.arrivals.empty()) return false;
    const std::vector<Instr*> phis = construct.exit_phis();
    fill_phis(merge, phis, open_phis(phis), targets.end.arrivals);
    return true;
  }

  void write_region(const Region& region) {
    for (const Instr& instr : region) {
      if (instr.is(OpClass::kJump)) return write_jump(instr);
      if (instr.is_phi()) continue;
      if (!instr.is(OpClass::kConstruct)) {
        e_.define(instr, emit_operation(e_, instr));
        if (const PipelineOp* entry = find_pipeline_op(instr.op); entry != nullptr && entry->ends_shader) return;
      } else if (const Instr* exit = loop_exit_of(instr)) {
        write_loop_exit(instr, *exit);
      } else if (!write_construct(instr)) {
        return e_.act(Code::OpUnreachable);
      }
    }
  }

  Emitter e_;
  Writer& w_;
  const Function& function_;
  std::deque<Block> blocks_;
  std::unordered_map<const Instr*, Targets> targets_;
};

}  // namespace

void emit_function(Output& output, const Function& function) { FunctionWriter(output, function).write(); }

}  // namespace lockstep::spirv
