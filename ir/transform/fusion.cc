#include "ir/transform/fusion.h"

#include <algorithm>
#include <map>
#include <string>

#include "ir/access.h"
#include "ir/transform/loop_shape.h"

namespace lockstep {
namespace {

constexpr int kMaxDepth = 8;

// Only plain loads and stores, and no way out but a break to itself. Lanes without a barrier between them are not
// ordered, so only one lane's own accesses can depend on each other.
bool is_movable(Instr& instr) {
  return !is_convergent(instr) && std::ranges::all_of(with_contents(instr), [&](const Instr* part) {
    if (part->is(OpClass::kJump)) return part->op == Op::kUnreachable || is_inside(part->target(), instr);
    if (part->is(OpClass::kMemory) && (part->variable->is_volatile || part->variable->storage == Storage::kImage))
      return false;
    return part->op == Op::kStore || part->is(OpClass::kConstruct) ||
           (part->op != Op::kCall && !part->info().has(kEffect));
  });
}

// It has one way out, before it stores anything. Testing twice is then the same as testing once.
bool tests_first(const Instr& loop) {
  Instr* test = exit_test(loop);
  if (test == nullptr || std::ranges::count(loop.jumps(), Op::kBreak, &Instr::op) != 1) return false;
  for (Instr* at = test; at != nullptr; at = at->prev()) {
    for (const Instr* part : with_contents(*at)) {
      if (part->op == Op::kStore || (part->op == Op::kContinue && part->target() == &loop)) return false;
    }
  }
  return true;
}

// A phi that goes up by one while it is below something, so that it never has the same value twice.
const Instr* counter_of(const Instr& loop) {
  const Instr* test = exit_test(loop);
  if (test == nullptr || !tests_first(loop) || test->op != Op::kIf || test->src(0).has_modifier()) return nullptr;
  const Instr* less = test->src(0).def;
  if ((less->op != Op::kUlt && less->op != Op::kIlt) || is_relaxed(less->precision) ||
      !leaves(*test->regions()[1]->last(), loop))
    return nullptr;
  const Instr* phi = less->src(0).def;
  if (!phi->is_header_phi() || phi->target() != &loop || phi->type != kI32 || !less->src(0).is_plain()) return nullptr;
  for (size_t i = 0; i < phi->num_srcs(); ++i) {
    const Instr* next = phi->src(i).def;
    const bool adds_one = next->op == Op::kIadd && next->type == kI32 && !is_relaxed(next->precision) &&
                          next->src(0).def == phi && next->src(1).def->is_const() &&
                          next->src(1).constant_bits()[0] == 1 && !next->src(0).has_modifier();
    if (phi->edge(i) != &loop && !adds_one) return nullptr;
  }
  return phi;
}

// Writes an index as text, with the loop's counter as its first value plus the number of the iteration.
class Formula {
 public:
  Formula(const Shader& shader, const Instr& loop) : shader_(shader), loop_(loop), counter_(counter_of(loop)) {}

  // Empty unless it is that counter plus what the loop does not change, and so differs in each iteration.
  std::string of_index(const Operand& index, int depth = 0) const {
    if (!index.is_plain() || depth == kMaxDepth) return "";
    if (index.def == counter_) return tagged("counter", {of_invariant(counter_->incoming(&loop_), 0)});
    if (index.def->op != Op::kIadd || !is_pure(shader_, *index.def)) return "";
    for (const size_t side : {0, 1}) {
      const std::string text =
          tagged("sum", {of_index(index.def->src(side), depth + 1), of_invariant(index.def->src(1 - side), 0)});
      if (!text.empty()) return text;
    }
    return "";
  }

 private:
  static std::string tagged(std::string text, const std::vector<std::string>& parts) {
    if (std::ranges::any_of(parts, &std::string::empty)) return "";
    for (const std::string& part : parts) text += '(' + part + ')';
    return text;
  }

  std::string of_invariant(const Operand& operand, int depth) const {
    const Instr& def = *operand.def;
    if (operand.has_modifier() || operand.components != 1 || !def.type.is_int() || def.op == Op::kUndef) return "";
    const std::string component = '.' + std::to_string(operand.swizzle[0]);
    if (!is_inside(&def, loop_)) return '%' + std::to_string(def.id()) + component;
    if (depth == kMaxDepth || !is_pure(shader_, def) || def.info().has(kPartial)) return "";
    std::vector<std::string> parts;
    for (const Operand& source : def.srcs()) parts.push_back(of_invariant(source, depth + 1));
    const std::string variable = def.variable != nullptr ? std::to_string(def.variable->id) : "";
    return tagged(std::string(def.info().name) + to_string(def.type) + '@' + variable + component, parts);
  }

  const Shader& shader_;
  const Instr& loop_;
  const Instr* counter_;
};

// Those whose every access in the loops has, in one position, the same index that differs in each iteration.
std::set<const Variable*> indexed_by_iteration(const Shader& shader, const std::vector<Instr*>& loops) {
  std::map<const Variable*, std::set<std::string>> common;
  for (Instr* loop : loops) {
    const Formula formula(shader, *loop);
    for (const Instr* access : with_contents(*loop)) {
      if (!access->is(OpClass::kMemory)) continue;
      std::set<std::string> indices;
      for (size_t i = 0; i < index_count(*access); ++i) {
        const std::string index = formula.of_index(access->src(i));
        if (!index.empty()) indices.insert(std::to_string(i) + index);
      }
      std::erase_if(common.try_emplace(access->variable, indices).first->second,
                    [&](const std::string& index) { return !indices.contains(index); });
    }
  }
  std::set<const Variable*> variables;
  for (const auto& [variable, indices] : common) {
    if (!indices.empty() && !variable->aliased && !variable->may_overlap()) variables.insert(variable);
  }
  return variables;
}

// What some code defines, and its accesses.
class Footprint {
 public:
  void add(Instr& instr) {
    for (const Instr* part : with_contents(instr)) {
      values_.insert(part);
      if (part->is(OpClass::kMemory)) writes_[part->variable] |= part->op == Op::kStore;
    }
  }

  bool is_needed_by(Instr& instr, const std::set<const Variable*>& exempt = {}) const {
    return std::ranges::any_of(with_contents(instr), [&](const Instr* part) {
      if (std::ranges::any_of(part->srcs(), [&](const Operand& source) { return values_.contains(source.def); }))
        return true;
      return part->is(OpClass::kMemory) && std::ranges::any_of(writes_, [&](const auto& entry) {
               const auto& [variable, is_written] = entry;
               if (!is_written && part->op != Op::kStore) return false;
               if (variable == part->variable) return !exempt.contains(variable);
               return (variable->may_overlap() && part->variable->may_overlap()) ||
                      variable->space() == part->variable->space();
             });
    });
  }

 private:
  std::set<const Instr*> values_;
  std::map<const Variable*, bool> writes_;
};

}  // namespace

std::optional<Fusion> plan_fusion(const Shader& shader, Instr& first, int more) {
  Fusion fusion;
  for (Instr* at = &first; std::ssize(fusion.loops) <= more; at = at->next()) {
    if (at->is(OpClass::kJump) || !is_movable(*at)) return std::nullopt;
    if (at->op != Op::kLoop) continue;
    if (at != &first && !tests_first(*at)) return std::nullopt;
    fusion.loops.push_back(at);
  }
  fusion.by_iteration = indexed_by_iteration(shader, fusion.loops);
  return fusion;
}

bool make_adjacent(const Fusion& fusion) {
  Instr* const first = fusion.loops.front();
  Instr* const end = fusion.loops.back()->next();
  Footprint loops;
  Footprint lowered;
  std::vector<std::pair<Instr*, Instr*>> moves;
  for (Instr* at = first; at != end; at = at->next()) {
    if (at->op == Op::kLoop) {
      if (loops.is_needed_by(*at, fusion.by_iteration) || lowered.is_needed_by(*at)) return false;
      loops.add(*at);
    } else {
      const bool lowers = loops.is_needed_by(*at) || lowered.is_needed_by(*at);
      if (lowers) lowered.add(*at);
      moves.emplace_back(lowers ? end : first, at);
    }
  }
  for (const auto& [before, instr] : moves) first->region()->insert(before, instr);
  return true;
}

}  // namespace lockstep
