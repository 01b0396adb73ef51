// Moves saturates to the instruction that defines their source, where hardware applies them for free.
// The design is that of Mesa's brw_nir_opt_fsat.
//
//   1. For every value, sum up where its uses end, through phis.
//   2. For each fsat, find the definitions that reach it. If all of them end only in fsats, saturate them.
//   3. Turn each fsat whose source is now known to be saturated into a move.
//
// Step 3 asks afresh and does not trust step 2, so an fsat goes only when every definition that reaches it is covered.
// A walk from each fsat would be quadratic on a phi web, and caching such walks is where it is easy to go wrong; each
// fact here is instead a fixed point over the whole function.
#include <algorithm>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/liveness.h"
#include "ir/builder.h"
#include "passes/pass.h"
#include "passes/rewrite.h"
#include "support/strings.h"

namespace lockstep::passes {
namespace {

// What the uses of a value ask for, beside the kExact and kPreserve of the fsats among them.
enum End : uint16_t {
  kKeeping = 1 << 2,   // An fsat that keeps denormals.
  kFlushing = 1 << 3,  // An fsat that flushes them.
  kClosedNan = 1 << 4,
  kOtherUse = 1 << 5,
};
constexpr uint16_t kBothModes = kKeeping | kFlushing;

uint16_t mode_of(const Instr& fsat) { return fsat.has(kFlush) ? kFlushing : kKeeping; }

uint16_t demands_of(const Instr& fsat) {
  return (fsat.flags & kStrict) | mode_of(fsat) | (fsat.has(kOpenNan) ? 0 : kClosedNan);
}

uint16_t flags_for(uint16_t ends) {
  return (ends & kStrict) | ((ends & kFlushing) != 0 ? kFlush : 0) | ((ends & kClosedNan) != 0 ? 0 : kOpenNan);
}

bool is_plain_fsat(const Instr& instr) { return instr.op == Op::kFsat && !instr.src(0).has_modifier(); }

// Its result is one of its float sources, component by component.
bool selects(const Instr& instr) {
  const bool copies = instr.op == Op::kMov || instr.op == Op::kBcsel || instr.op == Op::kVec || instr.is_phi();
  return copies && instr.type.is_float() && instr.clamp != Clamp::kSat;
}

Bits saturate(const Operand& constant, bool flush) {
  const int width = constant.type().bits;
  const uint64_t smallest_normal = uint64_t{1} << (width == 16 ? 10 : width == 32 ? 23 : 52);
  Bits bits = constant.constant_bits();
  for (uint64_t& pattern : bits) {
    const double value = to_double(pattern, width);
    pattern = value > 0 && (!flush || pattern >= smallest_normal) ? from_double(std::min(value, 1.0), width) : 0;
  }
  return bits;
}

// For each float value, the modes of fsat that might change it. A NaN that an fsat may let through does not count:
// whoever relies on that fsat tightens it.
class Unsaturated {
 public:
  Unsaturated(const Function& function, const std::vector<Instr*>& all) : modes_(function) {
    Worklist work(function);
    for (Instr* instr : all) {
      if (instr->type.is_float()) work.push(instr);
    }
    while (Instr* instr = work.pop()) {
      const uint16_t modes = derive(*instr);
      if (std::exchange(modes_[instr], modes) == modes) continue;
      for (const Use& use : instr->uses()) {
        if (selects(*use.user)) work.push(use.user);
      }
    }
  }

  uint16_t modes(const Operand& value) {
    if (!value.def->is_const()) return value.neg || value.def->region() == nullptr ? kBothModes : modes_[value.def];
    const Bits bits = value.constant_bits();
    return (saturate(value, false) != bits ? kKeeping : 0) | (saturate(value, true) != bits ? kFlushing : 0);
  }
  bool is_redundant(const Instr& fsat) { return (modes(fsat.src(0)) & mode_of(fsat)) == 0; }

 private:
  uint16_t derive(const Instr& instr) {
    if (instr.op == Op::kB2f) return 0;
    if (instr.op == Op::kFsat) return instr.has(kFlush) ? 0 : kFlushing;
    if (!selects(instr)) return instr.clamp == Clamp::kSat ? kFlushing : kBothModes;
    uint16_t result = 0;
    for (const Operand& source : instr.srcs()) result |= source.type().is_float() ? modes(source) : 0;
    return result;
  }

  InstrMap<uint16_t> modes_;
};

// Steps 1 and 2.
class Hoister {
 public:
  Hoister(Function& function, const std::vector<Instr*>& all)
      : function_(function),
        all_(all),
        unsaturated_(function, all),
        ends_(function),
        blocked_(function),
        visited_(function) {}

  bool run(bool through_phis) {
    find_ends();
    find_blocked_phis();
    const Cfg cfg(function_);
    for (const Instr* fsat : all_) {
      if (!is_plain_fsat(*fsat) || unsaturated_.is_redundant(*fsat)) continue;
      Instr* source = fsat->src(0).def;
      if (source->is(OpClass::kAlu) && cfg.block_of(source) != cfg.block_of(fsat) && only_saturated(source)) {
        visit(source);
      }
      if (through_phis && source->is_phi() && (blocked_[source] & mode_of(*fsat)) == 0) {
        visit_web(source, mode_of(*fsat));
      }
    }
    for (Instr* definition : definitions_) saturate_definition(definition);
    return progress_;
  }

 private:
  bool only_saturated(const Instr* value) {
    return (ends_[value] & kOtherUse) == 0 && (ends_[value] & kBothModes) != kBothModes;
  }

  void find_ends() {
    Worklist work(function_);
    for (Instr* user : all_) {
      if (user->is_phi()) {
        work.push(user);
        continue;
      }
      for (const Operand& source : user->srcs()) {
        ends_[source.def] |= is_plain_fsat(*user) ? demands_of(*user) : uint16_t{kOtherUse};
      }
    }
    while (const Instr* phi = work.pop()) {
      for (const Operand& source : phi->srcs()) {
        const uint16_t ends = ends_[source.def] | ends_[phi];
        if (std::exchange(ends_[source.def], ends) != ends && source.def->is_phi()) work.push(source.def);
      }
    }
  }

  // The modes in which this source of `phi` neither is saturated nor can be.
  uint16_t obstacle(const Instr* phi, const Operand& source) {
    if (source.def->is_phi()) return blocked_[source.def];
    const bool in_place = source.def->is_const() || source.def->op == Op::kUndef;
    const bool possible = source.def->op != Op::kParam && only_saturated(in_place ? phi : source.def);
    return possible ? 0 : unsaturated_.modes(source);
  }

  void find_blocked_phis() {
    Worklist work(function_);
    for (Instr* instr : all_) {
      if (instr->is_phi() && instr->type.is_float()) work.push(instr);
    }
    while (Instr* phi = work.pop()) {
      uint16_t modes = 0;
      for (const Operand& source : phi->srcs()) modes |= obstacle(phi, source);
      if (std::exchange(blocked_[phi], modes) == modes) continue;
      for (const Use& use : phi->uses()) {
        if (use.user->is_phi()) work.push(use.user);
      }
    }
  }

  void visit(Instr* value) {
    if (!std::exchange(visited_[value], true)) (value->is_phi() ? web_ : definitions_).push_back(value);
  }

  void visit_web(Instr* start, uint16_t mode) {
    visit(start);
    while (!web_.empty()) {
      Instr* phi = web_.back();
      web_.pop_back();
      for (size_t i = 0; i < phi->num_srcs(); ++i) {
        const Operand source = phi->src(i);
        if ((unsaturated_.modes(source) & mode) == 0) continue;
        if (source.def->region() != nullptr) {
          visit(source.def);
          continue;
        }
        const Bits bits = source.def->is_const() ? saturate(source, mode == kFlushing) : Bits{};
        phi->set_src(i, function_.constant(phi->type, bits));
        progress_ = true;
      }
    }
  }

  void saturate_definition(Instr* definition) {
    Builder b = Builder::after(definition);
    b.flags = flags_for(ends_[definition]);
    Instr* saturated = b.fsat(definition);
    definition->replace_uses(saturated, saturated);
    progress_ = true;
  }

  Function& function_;
  const std::vector<Instr*>& all_;
  Unsaturated unsaturated_;
  InstrMap<uint16_t> ends_;
  InstrMap<uint16_t> blocked_;
  InstrMap<bool> visited_;
  std::vector<Instr*> web_;
  std::vector<Instr*> definitions_;
  bool progress_ = false;
};

// Step 3. The fsats that stay take on the float controls of those that they now stand in for.
bool remove_redundant(Function& function) {
  const std::vector<Instr*> all = function.instructions();
  Unsaturated unsaturated(function, all);
  InstrMap<uint16_t> demands(function);
  Worklist work(function);
  bool progress = false;
  for (Instr* instr : all) {
    if (instr->op != Op::kFsat || !unsaturated.is_redundant(*instr)) continue;
    demands[instr] = demands_of(*instr);
    turn_into_move(*instr, instr->src(0));
    work.push(instr);
    progress = true;
  }
  while (Instr* instr = work.pop()) {
    const uint16_t wanted = demands[instr];
    if (instr->op == Op::kFsat) tighten(*instr, flags_for(wanted));
    if (!selects(*instr)) continue;
    for (const Operand& source : instr->srcs()) {
      if (!source.type().is_float() || (wanted & ~demands[source.def]) == 0) continue;
      demands[source.def] |= wanted;
      work.push(source.def);
    }
  }
  return progress;
}

bool run_once(Function& function, bool through_phis) {
  const std::vector<Instr*> all = function.instructions();
  if (std::ranges::find(all, Op::kFsat, &Instr::op) == all.end()) return false;
  const bool hoisted = Hoister(function, all).run(through_phis);
  return remove_redundant(function) || hoisted;
}

bool run(Shader& shader, const PassContext& context) {
  return for_each_function(shader, [&](Function& function) {
    const size_t peak = context.wants_notes() ? peak_live_values(function) : 0;
    bool progress = false;
    // An fsat that keeps denormals hides, until it is a move, that its source has none.
    while (run_once(function, context.enabled("through_phis"))) progress = true;
    if (progress && context.wants_notes()) {
      context.note(cat("peak live values in ", function.name, ": ", peak, " -> ", peak_live_values(function)));
    }
    return progress;
  });
}

}  // namespace

Pass opt_fsat_pass() {
  return {.name = "opt_fsat",
          .summary = "Move saturates to the instruction that defines their source",
          .options = {{.name = "through_phis",
                       .summary = "Also saturate the definitions that reach an fsat through phis",
                       .default_value = 1}},
          .run = run};
}

}  // namespace lockstep::passes
