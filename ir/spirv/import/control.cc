// Structured control flow to the IR's tree, inlining calls on the way.
//
// While a construct is open, its merge block and its loop header are exits: a branch there is a break or a continue.
// Any other branch just goes on in the same region. A block that several others reach without being a merge (a
// continue target, or a case that another falls into) is made an exit by wrapping a `block` around what comes before.
// Phis and return values go through locals, which promote_locals() turns into phis again with all the others.
#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr Id kNowhere = 0;

// How many instructions a function has once its calls are inlined. That can be exponential, so it is found out first.
uint64_t inlined_size(const Module& module, Id function, int depth, std::unordered_map<Id, uint64_t>& known) {
  if (const auto found = known.find(function); found != known.end()) return found->second;
  if (depth >= kMaxNesting) refuse(cat("recursion, or calls nested deeper than ", kMaxNesting));
  uint64_t size = 0;
  for (const Id label : module.routine(function).labels) {
    size += module.block(label).body.size() + 1;
    for (const Inst* inst : module.block(label).body) {
      const Id callee = inst->code == Code::OpFunctionCall ? (*inst)[0] : callback_of(module, *inst);
      if (callee != 0) size += inlined_size(module, callee, depth + 1, known);
    }
  }
  check_size(size);
  return known[function] = size;
}

void translate(Context& c, const Inst& inst) {
  constexpr std::array kFamilies = {import_foreign,  import_pointer, import_memory, import_composite, import_arithmetic,
                                    import_extended, import_matrix,  import_image,  import_subgroup,  import_pipeline};
  inst.refuse_if_untreated();
  c.begin(inst);
  try {
    if (std::ranges::none_of(kFamilies, [&](const auto family) { return family(c, inst); })) refuse(inst.name());
  } catch (const Undecided& undecided) {
    c.choices.split(c, inst, undecided, [&] { translate(c, inst); });
  }
}

// What the calls around one have used up.
struct Budget {
  int depth = 0;
  int loops = 0;
};

// One inlined call of a function.
class Call {
 public:
  Call(Context& c, Id function, Budget& budget)
      : c_(c), b_(c.b), routine_(c.module.routine(function)), budget_(budget) {
    if (routine_.labels.empty()) refuse("a call to a function without a body");
    import_control(*routine_.declaration, c.shader);
  }

  void run_as_entry() {
    is_entry_ = true;
    run(routine_.labels[0]);
  }

  // Returns whether the callee can return.
  bool run_inlined(const Inst& call) {
    std::vector<Value> arguments;
    for (size_t i = 0; i < routine_.params.size(); ++i) arguments.push_back(c_.value(call[i + 1]));
    if (!run_with(arguments)) return false;
    c_.begin(call);
    if (result_.variable != nullptr) c_.define(load(c_, result_));
    return true;
  }

  void run_as_callback() {
    ++budget_.loops;
    import_callback(c_, routine_.declaration->result, [&](const std::vector<Value>& arguments) {
      if (!run_with(arguments) || result_.variable == nullptr) refuse("a callback that returns nothing");
      return load(c_, result_);
    });
    --budget_.loops;
  }

 private:
  bool run_with(const std::vector<Value>& arguments) {
    const Deeper deeper(budget_);
    const uint32_t caller = std::exchange(c_.call, ++c_.calls);
    for (size_t i = 0; i < routine_.params.size(); ++i) {
      c_.begin(*routine_.params[i]);
      arguments[i].leaves.empty() ? c_.define(arguments[i]) : c_.define(arguments[i].leaves);
    }
    const Inst& function = *routine_.declaration;
    if (c_.module.def(function.type).code != Code::OpTypeVoid) result_ = new_local(function.type, function.result);
    if (!returns_only_at_end()) return_block_ = b_.make_block();
    if (return_block_ != nullptr) b_.move_to(*return_block_->regions()[0]);
    run(routine_.labels[0]);
    c_.call = caller;
    return return_block_ != nullptr ? resume_after(return_block_) : has_returned_;
  }

  struct Exit {
    Instr* construct = nullptr;
    bool continues = false;
  };

  class Deeper {
   public:
    explicit Deeper(Budget& budget) : budget_(budget) {
      if (++budget.depth >= kMaxNesting) refuse(cat("control flow and calls nested deeper than ", kMaxNesting));
    }
    ~Deeper() { --budget_.depth; }

   private:
    Budget& budget_;
  };

  const Block& block(Id label) const { return c_.module.block(label); }

  Pointer new_local(Id type, Id source) { return {source, c_.interface.local(type, source), {}, type}; }

  static bool returns(const Block& from) {
    return from.terminator->code == Code::OpReturn || from.terminator->code == Code::OpReturnValue;
  }

  bool returns_only_at_end() const {
    const auto count = std::ranges::count_if(
        routine_.labels, [&](Id label) { return block(label).finished != 0 && returns(block(label)); });
    const Block* at = &block(routine_.labels[0]);
    while (at->finished != 0 && (at->merge != nullptr || at->terminator->code == Code::OpBranch)) {
      at = &block((*(at->merge != nullptr ? at->merge : at->terminator))[0]);
    }
    return count == 1 && at->finished != 0 && returns(*at);
  }

  // Moves the cursor behind a finished construct. Returns false, having ended the region, if nothing leaves it.
  bool resume_after(Instr* construct) {
    b_.move_to(*construct->region());
    if (std::ranges::contains(construct->jumps(), Op::kBreak, &Instr::op)) return true;
    b_.emit({.op = Op::kUnreachable});
    return false;
  }

  // Runs `fill` while a branch to `label` breaks to `construct`. Returns where to go on.
  template <typename Fill>
  Id within(Instr* construct, Id label, const Fill& fill) {
    const Deeper deeper(budget_);
    const Exit outer = std::exchange(exits_[label], {construct});
    b_.move_to(*construct->regions()[0]);
    fill();
    exits_[label] = outer;
    return resume_after(construct) ? label : kNowhere;
  }

  const Pointer& phi_local(const Inst& phi) {
    const auto [at, is_new] = phi_locals_.try_emplace(phi.result);
    if (is_new) {
      at->second = new_local(phi.type, phi.result);
      at->second.variable->attributes.push_back({std::string(kTemporaryAttribute)});
    }
    return at->second;
  }

  // Gives the phis of `to` their values for this edge.
  Id take_edge(const Block& from, Id to) {
    for (const Inst* phi : block(to).phis) {
      for (size_t i = 0; i < phi->args.size(); i += 2) {
        if ((*phi)[i + 1] == from.label) store(c_, phi_local(*phi), c_.leaves((*phi)[i]));
      }
    }
    return to;
  }

  // Translates from `label` until the region has ended, or the call has returned.
  void run(Id label) {
    while (label != kNowhere) {
      if (const Exit exit = exits_[label]; exit.construct != nullptr) {
        exit.continues ? b_.continue_to(exit.construct) : b_.break_to(exit.construct);
        return;
      }
      const Block& next = block(label);
      if (!visited_.insert(label).second && !only_continues(next))
        refuse("a block that several paths share without a merge");
      label = next.merge != nullptr && next.merge->code == Code::OpLoopMerge ? run_loop(next) : run_block(next);
    }
  }

  // Whether it does nothing but go back to its loop's header, so that each branch to it can do that itself.
  bool only_continues(const Block& target) {
    return target.body.empty() && target.merge == nullptr && target.terminator->code == Code::OpBranch &&
           exits_[(*target.terminator)[0]].continues;
  }

  Id run_loop(const Block& header) {
    b_.location = header.merge->location;
    Instr* loop = b_.make_loop();
    return within(loop, (*header.merge)[0], [&] {
      exits_[header.label] = {loop, true};
      ++budget_.loops;
      const Block& latch = block((*header.merge)[1]);
      if (&latch != &header && latch.predecessors > 1 && !only_continues(latch)) {
        run(within(b_.make_block(), latch.label, [&] { run(run_block(header)); }));
      } else {
        run(run_block(header));
      }
      --budget_.loops;
      exits_[header.label] = {};
    });
  }

  void declare(const Inst& variable) {
    if (c_.types.is_object(c_.module.def(variable.type)[1])) return c_.define(c_.new_object(variable));
    const Pointer local = new_local(c_.module.def(variable.type)[1], variable.result);
    c_.define(Value{.pointer = local});
    if (variable.args.size() > 1) {
      store(c_, local, c_.leaves(variable[1]));
    } else if (budget_.loops > 0) {
      // It keeps nothing from the last call. Where its length is open, the elements of the default stand for all.
      const bool has_unrolled = c_.types.has_unrolled;
      store(c_, local, c_.filled(local.pointee, true));
      c_.types.has_unrolled = has_unrolled;
    }
  }

  Id run_block(const Block& from) {
    for (const Inst* phi : from.phis) {
      c_.begin(*phi);
      c_.define(load(c_, phi_local(*phi)));
    }
    for (const Inst* inst : from.body) {
      c_.begin(*inst);
      if (inst->code == Code::OpVariable) {
        declare(*inst);
      } else if (inst->code != Code::OpFunctionCall) {
        if (const Id callback = callback_of(c_.module, *inst); callback != 0)
          Call(c_, callback, budget_).run_as_callback();
        translate(c_, *inst);
      } else if (!Call(c_, (*inst)[0], budget_).run_inlined(*inst)) {
        return kNowhere;
      }
    }
    return run_terminator(from);
  }

  Id run_terminator(const Block& from) {
    const Inst& last = *from.terminator;
    last.refuse_if_untreated();
    if (from.merge != nullptr) import_control(*from.merge, c_.shader);
    c_.begin(last);
    switch (last.code) {
      case Code::OpBranch:
        return take_edge(from, last[0]);
      case Code::OpBranchConditional:
        return run_conditional(from);
      case Code::OpSwitch:
        return run_switch(from);
      case Code::OpReturn:
      case Code::OpReturnValue:
        if (last.code == Code::OpReturnValue) store(c_, result_, c_.leaves(last[0]));
        if (is_entry_) b_.emit({.op = Op::kReturn});
        if (return_block_ != nullptr) b_.break_to(return_block_);
        has_returned_ = true;
        return kNowhere;
      case Code::OpKill:
      case Code::OpTerminateInvocation:
      case Code::OpUnreachable:
        b_.emit({.op = last.code == Code::OpUnreachable ? Op::kUnreachable : Op::kDiscard});
        return kNowhere;
      default:
        if (!import_pipeline(c_, last)) refuse(last.name());
        b_.emit({.op = Op::kReturn});
        return kNowhere;
    }
  }

  void run_arm(Region& region, const Block& from, Id to) {
    b_.move_to(region);
    run(take_edge(from, to));
  }

  Id run_conditional(const Block& from) {
    const Inst& branch = *from.terminator;
    const bool selects = from.merge != nullptr && from.merge->code == Code::OpSelectionMerge;
    if (branch[1] == branch[2] && !selects) return take_edge(from, branch[1]);
    if (branch[1] == branch[2]) return run_once(from, branch[1]);
    Instr* construct = b_.make_if(c_.leaf(branch[0]));
    if (selects) {
      return within(construct, (*from.merge)[0], [&] {
        for (const size_t arm : {0, 1}) run_arm(*construct->regions()[arm], from, branch[arm + 1]);
      });
    }
    // One arm leaves, and what the other leads to follows the `if`.
    const auto urgency = [&](Id label) {
      if (exits_[label].construct != nullptr) return exits_[label].continues ? 1 : 2;
      return only_continues(block(label)) ? 1 : 0;
    };
    const size_t leaving = urgency(branch[2]) > urgency(branch[1]) ? 1 : 0;
    const Deeper deeper(budget_);
    run_arm(*construct->regions()[leaving], from, branch[leaving + 1]);
    b_.move_to(*construct->regions()[1 - leaving]);
    b_.break_to(construct);
    b_.move_to(*construct->region());
    return take_edge(from, branch[2 - leaving]);
  }

  // A selection that has only one way to go.
  Id run_once(const Block& from, Id to) {
    return within(b_.make_block(), (*from.merge)[0], [&] { run(take_edge(from, to)); });
  }

  Id run_switch(const Block& from) {
    if (from.merge == nullptr) refuse("OpSwitch without a merge");
    const Id merge = (*from.merge)[0];
    const Id otherwise = (*from.terminator)[1];
    std::vector<Arm> arms;
    std::map<Id, size_t> arm_of;
    for (const SwitchCase& each : c_.module.cases_of(*from.terminator)) {
      if (each.label == otherwise) continue;
      const auto [at, is_new] = arm_of.try_emplace(each.label, arms.size());
      if (is_new) arms.push_back({each.label});
      arms[at->second].values.push_back(each.value);
    }
    if (arms.empty()) return run_once(from, otherwise);
    arms.push_back({otherwise});

    std::vector<Id> landings;
    for (const Arm& arm : arms) {
      const Block& first = block(arm.label);
      const bool is_case = arm.label != merge && exits_[arm.label].construct == nullptr && !only_continues(first);
      if (is_case && first.predecessors > 1) landings.push_back(arm.label);
    }
    std::ranges::sort(landings, {}, [&](Id label) { return block(label).finished; });
    landings.insert(landings.begin(), merge);
    return run_arms(from, arms, landings);
  }

  struct Arm {
    Id label;
    std::vector<uint64_t> values;
  };

  // `landings` are the merge and then the cases that others fall into, from the last to run to the first.
  Id run_arms(const Block& from, const std::vector<Arm>& arms, std::span<const Id> landings) {
    if (landings.size() > 1) {
      return within(b_.make_block(), landings[0], [&] { run(run_arms(from, arms, landings.subspan(1))); });
    }
    Instr* construct = b_.make_switch(c_.leaf((*from.terminator)[0]));
    for (const Arm& arm : arms) b_.function().add_region(construct)->cases = arm.values;
    return within(construct, landings[0], [&] {
      for (size_t i = 0; i < arms.size(); ++i) run_arm(*construct->regions()[i], from, arms[i].label);
    });
  }

  Context& c_;
  Builder& b_;
  const Routine& routine_;
  Budget& budget_;
  std::unordered_map<Id, Exit> exits_;
  std::unordered_set<Id> visited_;
  std::unordered_map<Id, Pointer> phi_locals_;
  Pointer result_;
  Instr* return_block_ = nullptr;
  bool is_entry_ = false;
  bool has_returned_ = false;
};

bool holds_matrix(const Context& c, Id type) {
  const Inst& inner = c.module.def(c.types.without_arrays(type));
  if (inner.code != Code::OpTypeStruct) return c.types.is_matrix(inner.result);
  return std::ranges::any_of(inner.args, [&](Id member) { return holds_matrix(c, member); });
}

// Specialisation constants and what is computed from them, and the initial values of global variables.
void import_global(Context& c, const Inst& inst) {
  c.begin(inst);
  if (Variable* spec = c.interface.spec(inst.result)) {
    c.define(c.emit({.op = Op::kLoad, .type = spec->type.value, .variable = spec}));
  } else if (inst.code == Code::OpSpecConstantComposite || inst.code == Code::OpSpecConstantCompositeReplicateEXT) {
    translate(c, inst);
  } else if (inst.code == Code::OpSpecConstantOp) {
    translate(c, {static_cast<Code>(inst[0]), inst.type, inst.result, inst.args.subspan(1)});
  } else if (inst.code == Code::OpVariable && inst.args.size() > 1) {
    if (static_cast<StorageClass>(inst[0]) == StorageClass::Workgroup) {
      if (c.module.def(inst[1]).code != Code::OpConstantNull) refuse("shared memory that starts as anything but null");
    } else if (c.interface.is_own(inst.result)) {
      store(c, c.pointer(inst.result), c.leaves(inst[1]));
    }
  } else if (inst.type != 0 && inst.code != Code::OpUndef && holds_matrix(c, inst.type)) {
    // An instruction makes it, which has to come before every use.
    c.value(inst.result);
  }
}

}  // namespace

void import_body(Context& c, Id entry) {
  std::unordered_map<Id, uint64_t> sizes;
  inlined_size(c.module, entry, 0, sizes);
  for (const Inst& inst : c.module.globals()) import_global(c, inst);
  Budget budget;
  Call(c, entry, budget).run_as_entry();
}

}  // namespace lockstep::spirv
