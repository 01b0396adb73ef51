// Removes what nothing observable depends on: values, stores to locals that are never read, branches with nothing
// left in them, and functions that are never called.
//
// It marks from the effects outward and sweeps the rest. Erasing values without users would be simpler, but would
// keep every cycle of phis. Loops always stay, and so do variables, which are the shader's interface.
#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

bool is_private_store(const Instr& instr) {
  return instr.op == Op::kStore && instr.variable->storage == Storage::kLocal && !instr.variable->is_volatile;
}

// The break that merely ends a region lives and dies with its construct.
bool falls_through(const Instr& instr) { return instr.op == Op::kBreak && instr.target() == instr.parent(); }

class Marker {
 public:
  explicit Marker(const Shader& shader) : stores_(shader.variables().size()), is_read_(shader.variables().size()) {
    enter(shader.entry());
    while (!work_.empty()) {
      const Instr* instr = work_.back();
      work_.pop_back();
      mark_needs(*instr);
    }
  }

  bool is_called(const Function& function) const { return live_.contains(&function); }
  bool is_live(const Instr* instr) { return live_.at(&instr->region()->function())[instr]; }

 private:
  bool is_pure(const Function& function) {
    if (const auto known = pure_.find(&function); known != pure_.end()) return known->second;
    const auto only_computes = [&](const Instr* instr) {
      const bool control = instr->is(OpClass::kConstruct) || instr->is(OpClass::kJump);
      return control ? instr->op != Op::kDiscard : !is_private_store(*instr) && !is_root(*instr);
    };
    const bool pure = std::ranges::all_of(function.instructions(), only_computes);
    return pure_[&function] = pure;
  }

  bool is_root(const Instr& instr) {
    if (instr.is(OpClass::kConstruct)) return instr.op == Op::kLoop;
    if (instr.op == Op::kCall) return !is_pure(*instr.callee);
    if (instr.op == Op::kLoad) return instr.variable->is_volatile;
    if (is_private_store(instr)) return is_read_[instr.variable->id];
    if (falls_through(instr)) return false;
    return instr.info().has(kEffect);
  }

  void enter(const Function& function) {
    if (!live_.try_emplace(&function, function).second) return;
    for (const Instr* instr : function.instructions()) {
      if (is_private_store(*instr)) stores_[instr->variable->id].push_back(instr);
      if (is_root(*instr)) mark(instr);
    }
  }

  void mark(const Instr* instr) {
    if (instr == nullptr || instr->region() == nullptr) return;
    if (!std::exchange(live_.at(&instr->region()->function())[instr], true)) work_.push_back(instr);
  }

  void mark_needs(const Instr& instr) {
    for (const Operand& source : instr.srcs()) mark(source.def);
    mark(instr.parent());
    mark(instr.target());
    if (instr.callee != nullptr) enter(*instr.callee);
    if (instr.variable != nullptr && instr.op != Op::kStore) {
      is_read_[instr.variable->id] = true;
      for (const Instr* store : std::exchange(stores_[instr.variable->id], {})) mark(store);
    }
  }

  std::unordered_map<const Function*, InstrMap<bool>> live_;
  std::unordered_map<const Function*, bool> pure_;
  std::vector<std::vector<const Instr*>> stores_;
  std::vector<bool> is_read_;
  std::vector<const Instr*> work_;
};

bool sweep(Function& function, Marker& marker) {
  const std::vector<Instr*> all = function.instructions();
  bool progress = false;
  for (size_t i = all.size(); i-- > 0;) {
    if (falls_through(*all[i]) || marker.is_live(all[i])) continue;
    function.erase(all[i]);
    progress = true;
  }
  return progress;
}

bool run_once(Shader& shader) {
  Marker marker(shader);
  std::vector<const Function*> uncalled;
  bool progress = false;
  for (const auto& function : shader.functions()) {
    if (marker.is_called(*function)) {
      progress |= sweep(*function, marker);
    } else {
      uncalled.push_back(function.get());
    }
  }
  for (const Function* function : uncalled) shader.remove_function(function);
  return progress || !uncalled.empty();
}

bool run(Shader& shader, const PassContext& /*context*/) {
  if (!run_once(shader)) return false;
  // A function that has lost its last store is pure, and its calls may go too.
  while (shader.functions().size() > 1 && run_once(shader)) continue;
  return true;
}

}  // namespace

Pass dce_pass() {
  return {.name = "dce",
          .summary = "Remove unused values, unread stores, empty branches and uncalled functions",
          .run = run};
}

}  // namespace lockstep::passes
