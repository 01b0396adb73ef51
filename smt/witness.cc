#include "smt/witness.h"

#include <algorithm>

#include "smt/encode/encoding.h"

namespace lockstep::smt {
namespace {

bool is_invocation_id(const std::string& space) { return space.ends_with("InvocationId"); }

}  // namespace

std::vector<Inputs> witnesses(const Terms& terms, const Solver& solver, SubgroupSizes sizes, int expanded_size) {
  Inputs inputs;
  const auto modelled_size = static_cast<int>(solver.value(terms.subgroup_size()));
  inputs.subgroup_size = std::clamp(expanded_size != 0 ? expanded_size : modelled_size, sizes.least, sizes.most);
  inputs.active.reset();
  inputs.active.set(solver.value(terms.lane()) % inputs.subgroup_size);
  bool crosses = false;
  for (const Term term : solver.reached()) {
    const Node node = terms[term];
    crosses = crosses || node.form == Form::kCross;
    if (node.form != Form::kCall) continue;
    const Symbol& symbol = terms.symbol(term);
    const auto arg = [&](size_t i) { return solver.value(node.args[i]); };
    if (symbol.role == Symbol::Role::kActive && arg(0) < static_cast<uint64_t>(inputs.subgroup_size)) {
      inputs.active.set(arg(0), solver.value(term) != 0);
    } else if (symbol.role == Symbol::Role::kLength) {
      inputs.lengths[{symbol.space, arg(0) * kDescriptorStride}] = solver.value(term) & kLongestArray;
    } else if (symbol.role == Symbol::Role::kBytes) {
      inputs.sizes[{symbol.space, arg(0) * kDescriptorStride}] = solver.value(term);
    } else if (symbol.space == "in.HelperInvocation" && arg(1) < kMaxLanes) {
      inputs.helpers.set(arg(1), solver.value(term) != 0);
    } else if (symbol.name == "needs_non_uniform_on_operand") {
      inputs.lenient_non_uniform = solver.value(term) == 0;
    } else if (symbol.role == Symbol::Role::kContent && (node.args.size() == 1 || arg(1) < kMaxLanes)) {
      const int lane = node.args.size() == 1 ? kAllLanes : static_cast<int>(arg(1));
      inputs.values[{symbol.space, arg(0), lane}] = {terms.type_of(term), solver.value(term)};
      inputs.buffers_overlap = inputs.buffers_overlap || symbol.space == "aliased";
    }
  }
  std::vector<Inputs> runs = {inputs};
  if (crosses && expanded_size == 0) {
    // The model knows one lane. Let the others do as it does, but under their own ids.
    Inputs& together = runs.emplace_back(inputs);
    together.active = ~LaneMask() >> (kMaxLanes - inputs.subgroup_size);
    for (const auto& [address, value] : inputs.values) {
      if (!is_invocation_id(address.space)) together.values[{address.space, address.offset}] = value;
    }
    // The model's own id may be that of another lane.
    Inputs renumbered = together;
    if (std::erase_if(renumbered.values, [](const auto& entry) { return is_invocation_id(entry.first.space); }) != 0)
      runs.push_back(std::move(renumbered));
  }
  return runs;
}

}  // namespace lockstep::smt
