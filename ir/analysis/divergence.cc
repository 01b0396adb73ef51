#include "ir/analysis/divergence.h"

#include <algorithm>
#include <utility>

#include "ir/sampler.h"

namespace lockstep {
namespace {

enum class Rule : uint8_t { kUniform, kAsSources, kDivergent };

bool is_idempotent(const Instr& fold) {
  constexpr std::array kIdempotent = {Op::kImin, Op::kUmin, Op::kFmin, Op::kImax,
                                      Op::kUmax, Op::kFmax, Op::kIand, Op::kIor};
  return std::ranges::count(kIdempotent, fold.reduction) != 0 && !fold.has(kFlush);
}

Rule subgroup_rule(const Instr& instr) {
  constexpr std::array kSameForAll = {Op::kBallot,  Op::kVoteAll,   Op::kVoteAny,       Op::kVoteIeq,
                                      Op::kVoteFeq, Op::kReadFirst, Op::kReadInvocation};
  if (std::ranges::count(kSameForAll, instr.op) != 0) return Rule::kUniform;
  if (instr.op == Op::kReduce && instr.cluster == 0) return Rule::kUniform;
  return returns_uniform_source(instr) ? Rule::kAsSources : Rule::kDivergent;
}

Rule rule_of(const Instr& instr) {
  switch (instr.info().op_class) {
    case OpClass::kLane:
      return instr.op == Op::kSubgroupSize || instr.op == Op::kMaskAll ? Rule::kUniform : Rule::kDivergent;
    case OpClass::kSubgroup:
      return subgroup_rule(instr);
    case OpClass::kMemory:
      if (instr.op == Op::kArrayLength) return Rule::kAsSources;
      return instr.op == Op::kLoad && instr.variable->is_uniform() ? Rule::kAsSources : Rule::kDivergent;
    case OpClass::kTexture:
      return info(instr.message).implicit_lod ? Rule::kDivergent : Rule::kAsSources;
    case OpClass::kCall:
    case OpClass::kDerivative:
    case OpClass::kSignal:
    case OpClass::kPipeline:
      return Rule::kDivergent;
    default:
      return Rule::kAsSources;
  }
}

// Whether it matters by which jump a lane arrives. All lanes enter a loop together, so that edge does not count.
bool depends_on_jump(const Instr& phi) {
  const Operand* first = nullptr;
  for (size_t i = 0; i < phi.num_srcs(); ++i) {
    if (phi.edge(i)->op == Op::kLoop) continue;
    if (first != nullptr && *first != phi.src(i)) return true;
    first = &phi.src(i);
  }
  return false;
}

}  // namespace

bool returns_uniform_source(const Instr& instr) {
  switch (instr.op) {
    case Op::kVoteAll:
    case Op::kVoteAny:
    case Op::kReadFirst:
    case Op::kReadInvocation:
    case Op::kShuffle:
    case Op::kShuffleUp:
    case Op::kShuffleDown:
    case Op::kShuffleXor:
    case Op::kRotate:
    case Op::kQuadBroadcast:
    case Op::kQuadSwapHorizontal:
    case Op::kQuadSwapVertical:
    case Op::kQuadSwapDiagonal:
      return true;
    case Op::kQuadSwizzle:
    case Op::kMaskedSwizzle:
      return instr.has(kFetchInactive);
    case Op::kReduce:
    case Op::kInclusiveScan:
      return is_idempotent(instr);
    default:
      return false;
  }
}

Divergence::Divergence(const Function& function) : nodes_(function.id_bound()), construct_index_(function.id_bound()) {
  const std::vector<Instr*> all = function.instructions();
  uint32_t position = 0;
  for (const Instr* instr : all) {
    node(instr).position = ++position;
    place(instr);
    if (rule_of(*instr) == Rule::kDivergent) mark(instr);
  }
  for (const Instr* instr : all) find_varying_depth(instr);
  for (const Instr* instr : all) register_reader(instr);
  for (const Instr* param : function.params()) mark(param);
  while (!marked_.empty() || !splits_.empty()) {
    for (const Instr* value : std::exchange(marked_, {})) {
      for (const Use& use : value->uses()) {
        // Which lane a shuffle reads is of no account where all hold the same.
        if (use.index == 0 || !use.user->is(OpClass::kSubgroup)) source_diverges(use.user);
      }
    }
    for (const Split& split : std::exchange(splits_, {})) spread(split);
  }
}

bool Divergence::is_divergent_at(const Instr* value, const Instr* user) const {
  for (const Instr* loop = node(value).loop; loop != nullptr && !contains(loop, user); loop = node(loop).loop) {
    if (node(loop).staggered && node(loop).depth < node(value).varying_depth) return true;
  }
  return is_divergent(value);
}

bool Divergence::contains(const Instr* loop, const Instr* instr) const {
  return node(loop).position < node(instr).position && node(instr).position < node(loop->next()).position;
}

void Divergence::place(const Instr* instr) {
  if (const Instr* parent = instr->parent()) {
    node(instr).loop = parent->op == Op::kLoop ? parent : node(parent).loop;
    node(instr).depth = node(parent).depth + (parent->op == Op::kLoop ? 1 : 0);
  }
  if (instr->is(OpClass::kConstruct)) {
    construct_index_[instr->id()] = static_cast<uint32_t>(constructs_.size());
    constructs_.emplace_back();
  }
  if (instr->op != Op::kBreak && instr->op != Op::kContinue) return;
  for (const Instr* at = instr->parent(); at != instr->target(); at = at->parent()) {
    construct(at).leaving.push_back(instr);
  }
  if (instr->op == Op::kBreak) construct(instr->target()).leaving.push_back(instr);
}

void Divergence::find_varying_depth(const Instr* instr) {
  Node& entry = node(instr);
  if (entry.loop == nullptr) return;
  if (instr->is_phi() || instr->is(OpClass::kSubgroup) || rule_of(*instr) == Rule::kDivergent) {
    entry.varying_depth = entry.depth;
    return;
  }
  for (const Operand& source : instr->srcs()) {
    const uint32_t depth = std::min(node(source.def).varying_depth, entry.depth);
    entry.varying_depth = std::max(entry.varying_depth, depth);
  }
}

void Divergence::register_reader(const Instr* instr) {
  for (const Operand& source : instr->srcs()) {
    const Node& value = node(source.def);
    for (const Instr* loop = value.loop; loop != nullptr && !contains(loop, instr); loop = node(loop).loop) {
      if (node(loop).depth < value.varying_depth) construct(loop).readers.push_back(instr);
    }
  }
}

void Divergence::mark(const Instr* instr) {
  if (!std::exchange(node(instr).divergent, true)) marked_.push_back(instr);
}

void Divergence::source_diverges(const Instr* user) {
  if (user->is(OpClass::kConstruct)) {
    splits_.push_back({user, node(user).position});
  } else if (rule_of(*user) == Rule::kAsSources) {
    mark(user);
  }
}

void Divergence::spread(const Split& split) {
  std::vector<const Instr*>& leaving = construct(split.construct).leaving;
  for (; !leaving.empty() && node(leaving.back()).position > split.from; leaving.pop_back()) {
    take_some_lanes(leaving.back(), split.construct);
  }
}

// `jump` leaves the construct `split` while other lanes are still in it.
void Divergence::take_some_lanes(const Instr* jump, const Instr* split) {
  const Instr* target = jump->target();
  const bool continues = jump->op == Op::kContinue;
  const uint32_t outermost_left = node(target).position + (continues ? 1 : 0);
  // The other lanes pass the jump by, and a loop on its way takes them back to earlier positions.
  uint32_t from = node(jump).position;
  for (const Instr* loop = node(jump).loop; loop != nullptr && node(loop).position >= outermost_left;
       loop = node(loop).loop) {
    from = node(loop).position;
    if (from <= node(split).position) stagger(loop);
  }
  splits_.push_back({target, from});
  if (std::exchange(continues ? construct(target).header_split : construct(target).exit_split, true)) return;
  for (const Instr* phi : jump->fed_phis()) {
    if (depends_on_jump(*phi)) mark(phi);
  }
}

void Divergence::stagger(const Instr* loop) {
  if (std::exchange(node(loop).staggered, true)) return;
  for (const Instr* reader : construct(loop).readers) source_diverges(reader);
}

}  // namespace lockstep
