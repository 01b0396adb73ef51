// No instruction of AFTER is known to stand for one of BEFORE, but the variables are the same. So for each variable
// that is written, this sums up the instructions that its values depend on, and compares the two sums.
#include "fuzz/oracles/permissions.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/access.h"
#include "ir/coherence.h"
#include "ir/semantics/domain.h"
#include "ir/semantics/evaluate.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr Permissions kFlushes = kMayPickEither << 1;
constexpr Permissions kMayExtendSign = kFlushes << 1;
constexpr Permissions kMayExtendZero = kFlushes << 2;
constexpr Permissions kNarrowings = kMayNarrow | kMayExtendSign | kMayExtendZero;
// By bit.
constexpr auto kPermissionWords = std::to_array<std::string_view>(
    {"fuse", "regroup", "use a reciprocal", "rewrite", "round as a formula does", "ignore NaN", "ignore Inf",
     "ignore the sign of a zero", "narrow", "let a NaN through", "flush denormals", "narrow a signed integer",
     "narrow an unsigned integer"});

// What one variable's values depend on. Branches and effects without a variable share a cone that has none.
struct Cone {
  const Variable* variable;
  Permissions anywhere = 0;
  Permissions last = 0;  // Of the operations whose results get there unchanged.
  std::vector<const Instr*> accesses;
  // With how often each is on the way.
  std::map<std::pair<Op, Permissions>, int> operations;
};

bool computes_floats(const Instr& instr) {
  return instr.info().has(kArithmetic) || info(instr.reduction).has(kArithmetic);
}

Permissions freedom_of(const Instr& instr, Narrowing narrowing) {
  Permissions own = computes_floats(instr) ? permissions_of(instr) | (instr.has(kFlush) ? kFlushes : 0) : 0;
  if (narrowing != Narrowing::kNone || instr.op == Op::kF2fmp || instr.op == Op::kI2imp) own |= kMayNarrow;
  if (narrowing != Narrowing::kNone && instr.type.is_int())
    own |= narrowing == Narrowing::kSigned ? kMayExtendSign : kMayExtendZero;
  return own;
}

// It computes nothing of the values that it takes, or only what a modifier on its user's source could.
bool passes_on(const Instr& instr) {
  constexpr std::array kCopies = {Op::kMov, Op::kBcsel, Op::kFneg, Op::kFabs, Op::kInot};
  if (instr.is(OpClass::kAlu)) return std::ranges::contains(kCopies, instr.op) && instr.clamp == Clamp::kNone;
  return !computes_floats(instr) && instr.op != Op::kTexture;
}

bool is_private(const Instr& access) { return access.variable->storage == Storage::kLocal; }

class Cones {
 public:
  Cones(const Shader& shader, const NarrowingMap& narrowing) : shader_(shader), stores_(shader.variables().size()) {
    std::vector<std::vector<const Instr*>> sinks(shader.variables().size() + 1);
    for (const auto& function : shader.functions()) {
      Facts& facts = facts_[function.get()];
      facts.visits.resize(function->id_bound());
      if (!narrowing.empty()) facts.narrowing = &narrowing[&function - shader.functions().data()];
      for (const Instr* instr : function->instructions()) {
        if (instr->op == Op::kCall) {
          facts_[instr->callee].calls.push_back(instr);
        } else if (instr->op == Op::kReturn) {
          facts.returns.push_back(instr);
        } else if (instr->op == Op::kStore && is_private(*instr)) {
          stores_[instr->variable->id].push_back(instr);
        } else if (instr->info().has(kEffect) && instr->num_srcs() != 0) {
          sinks[instr->variable != nullptr ? instr->variable->id : stores_.size()].push_back(instr);
        }
      }
    }
    for (size_t id = 0; id < sinks.size(); ++id) {
      if (!sinks[id].empty()) add_cone(id < stores_.size() ? shader.variables()[id].get() : nullptr, sinks[id]);
    }
  }

  const Shader& shader() const { return shader_; }
  std::span<const Cone> all() const { return cones_; }

 private:
  struct Facts {
    const std::vector<Narrowing>* narrowing = nullptr;
    std::optional<bool> is_narrowed_whole;
    std::vector<const Instr*> calls;
    std::vector<const Instr*> returns;
    std::vector<uint32_t> visits;  // By instruction: twice the number of the latest cone, plus 1 if it was last there.
  };
  struct Visit {
    const Instr* instr;
    const Function* function;
    bool is_last;
  };

  void add_cone(const Variable* variable, std::span<const Instr* const> sinks) {
    cones_.push_back({variable});
    push(sinks, true);
    while (!work_.empty()) {
      const Visit next = work_.back();
      work_.pop_back();
      visit(*next.instr, *next.function, next.is_last);
    }
  }

  void push(std::span<const Instr* const> instrs, bool is_last) {
    for (const Instr* instr : instrs) work_.push_back({instr, &instr->region()->function(), is_last});
  }

  Narrowing narrowing_of(const Instr& instr, const Function& function) {
    const Facts& facts = facts_[&function];
    return facts.narrowing != nullptr ? (*facts.narrowing)[instr.id()] : Narrowing::kNone;
  }

  // A relaxed call may evaluate all of a builtin in 16 bits, its branches too.
  bool is_narrowed_whole(const Function& function) {
    if (!function.is_builtin) return false;
    Facts& facts = facts_[&function];
    if (!facts.is_narrowed_whole) {
      facts.is_narrowed_whole = std::ranges::any_of(facts.calls, [&](const Instr* call) {
        const Function& caller = call->region()->function();
        return narrowing_of(*call, caller) != Narrowing::kNone || is_narrowed_whole(caller);
      });
    }
    return *facts.is_narrowed_whole;
  }

  void visit(const Instr& instr, const Function& function, bool is_last) {
    Facts& facts = facts_[&function];
    const uint32_t stamp = (2 * cones_.size()) + (is_last ? 1 : 0);
    if (facts.visits[instr.id()] >= stamp) return;
    const bool is_first_visit = facts.visits[instr.id()] < 2 * cones_.size();
    facts.visits[instr.id()] = stamp;

    const Permissions own = freedom_of(instr, narrowing_of(instr, function));
    Cone& cone = cones_.back();
    cone.anywhere |= own | (is_narrowed_whole(function) ? kMayNarrow : 0);
    if (is_last) cone.last |= own & (instr.clamp == Clamp::kNone ? ~kFlushes : kNarrowings);
    if (is_first_visit && computes_floats(instr)) ++cone.operations[{instr.op, own}];
    if (instr.is(OpClass::kMemory)) cone.accesses.push_back(&instr);

    is_last &= passes_on(instr);
    if (instr.op == Op::kLoad && is_private(instr)) push(stores_[instr.variable->id], is_last);
    if (instr.op == Op::kCall) push(facts_[instr.callee].returns, is_last);
    if (instr.op == Op::kParam) {
      const size_t index = std::ranges::find(function.params(), &instr) - function.params().begin();
      for (const Instr* call : facts.calls)
        work_.push_back({call->src(index).def, &call->region()->function(), is_last});
    }
    if (instr.op == Op::kCall && instr.callee->has_body()) return;
    for (const Operand& source : instr.srcs()) {
      if (!source.def->is_const())
        work_.push_back({source.def, &function, is_last && (instr.op != Op::kBcsel || &source != instr.srcs().data())});
    }
  }

  const Shader& shader_;
  std::unordered_map<const Function*, Facts> facts_;
  std::vector<std::vector<const Instr*>> stores_;  // To each local.
  std::vector<Cone> cones_;
  std::vector<Visit> work_;
};

// Names need not be unique, and a pass that removes a variable renumbers the later ones.
const Variable* original_of(const Variable* variable, const Shader& before) {
  if (variable == nullptr) return nullptr;
  for (size_t id = variable->id; id < before.variables().size(); ++id) {
    if (before.variables()[id]->name == variable->name) return before.variables()[id].get();
  }
  return variable;
}

std::string describe_gain(Permissions was, Permissions now, const Variable* variable) {
  const auto gained = static_cast<Permissions>(now & ~was);
  if (gained == 0) return "";
  return cat("only AFTER may ", kPermissionWords[std::countr_zero(gained)], " on the way to ",
             variable == nullptr ? "a branch or an effect" : cat('@', variable->name));
}

// Then a freer operation has become last only because what followed it computed no float, and is gone.
bool has_same_arithmetic(const Cone& was, const Cone& now) { return was.operations == now.operations; }

// The qualifier that `now` lacks, or nothing.
std::string_view lost_qualifier(const Shader& before, const Instr& was, const Shader& after, const Instr& now) {
  const auto is_volatile = [](const Instr& access) { return access.variable->is_volatile && !access.has(kPlain); };
  if (is_volatile(was) && !is_volatile(now)) return "volatile";
  if (was.variable->aliased && !now.variable->aliased) return "aliased";
  if (was.op == Op::kArrayLength || semantics_of(*was.variable) == 0) return "";
  return coherence_of(after, now).includes(coherence_of(before, was)) ? "" : "coherent";
}

std::string find_lost_qualifier(const Cones& before, const Cone& was, const Cones& after, const Cone& now) {
  for (const Instr* access : now.accesses) {
    const Variable* original = original_of(access->variable, before.shader());
    std::string_view lost;
    for (const Instr* old : was.accesses) {
      if (old->op != access->op || old->variable != original) continue;
      lost = lost_qualifier(before.shader(), *old, after.shader(), *access);
      if (lost.empty()) break;
    }
    if (!lost.empty())
      return cat("a ", access->info().name, " of @", access->variable->name, " is no longer as ", lost, " as it was");
  }
  return "";
}

}  // namespace

Losses find_losses(const Shader& before, const NarrowingMap& before_narrowing, const Shader& after,
                   const NarrowingMap& after_narrowing) {
  const Cones old_cones(before, before_narrowing);
  const Cones new_cones(after, after_narrowing);
  Losses losses;
  for (const Cone& now : new_cones.all()) {
    const auto was = std::ranges::find(old_cones.all(), original_of(now.variable, before), &Cone::variable);
    if (was == old_cones.all().end()) continue;
    if (losses.permission.empty()) losses.permission = describe_gain(was->anywhere, now.anywhere, now.variable);
    if ((now.last & ~was->last) != 0 && losses.is_weak_suspicion) {
      losses.suspicion = describe_gain(was->last, now.last, now.variable);
      losses.is_weak_suspicion = (now.last & ~was->last & ~kNarrowings) == 0 || has_same_arithmetic(*was, now);
    }
    if (losses.qualifier.empty()) losses.qualifier = find_lost_qualifier(old_cones, *was, new_cones, now);
  }
  return losses;
}

}  // namespace lockstep::fuzz
