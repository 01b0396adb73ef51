// Storage and hash-consing of terms, and the routing of new ones to the rules.
#include "smt/terms/terms.h"

#include <algorithm>
#include <bit>

#include "smt/terms/rules.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr size_t kArgsPerChunk = 1024;
// What a term costs with its share of the tables that the checker keeps about it.
constexpr size_t kBytesPerTerm = 400;

uint64_t hash_of(const Node& node) {
  uint64_t hash = node.value ^ (uint64_t{node.width} << 56) ^ (static_cast<uint64_t>(node.prim) << 48) ^
                  (static_cast<uint64_t>(node.form) << 40) ^ (uint64_t{node.permissions} << 32);
  for (const Term arg : node.args) hash = (hash * 0x9e3779b97f4a7c15) + arg;
  return mix(hash);
}

bool same_node(const Node& a, const Node& b) {
  return a.form == b.form && a.prim == b.prim && a.width == b.width && a.permissions == b.permissions &&
         a.value == b.value && std::ranges::equal(a.args, b.args);
}

uint8_t own_traits(const Node& node) {
  const uint8_t traits = node.permissions != 0 ? kHasPermission : 0;
  switch (node.form) {
    case Form::kConstant:
      return kIsTable;
    case Form::kLane:
      return kHasSymbol | kHasLane;
    case Form::kSize:
    case Form::kCall:
      return kHasSymbol;
    case Form::kChoice:
      return kHasChoice;
    case Form::kRelax:
    case Form::kEither:
      return kHasPermission;
    case Form::kCross:
      return traits | kHasSymbol | kHasCross;
    default:
      return traits;
  }
}

// Unary primitives that are always moved into the arms of a selection, where a pass might have put them.
bool sinks_into_arms(Prim prim) {
  constexpr std::array kSinking = {Prim::kFNeg, Prim::kFAbs, Prim::kFFlush, Prim::kFSat,  Prim::kFConvert,
                                   Prim::kNot,  Prim::kZExt, Prim::kSExt,   Prim::kTrunc, Prim::kHighHalf};
  return std::ranges::contains(kSinking, prim);
}

}  // namespace

struct Terms::Tables {
  std::vector<Term> slots = std::vector<Term>(1024, kNoTerm);
  std::vector<std::vector<Term>> chunks;
  std::unordered_map<std::string, uint32_t> symbol_numbers;

  Term& slot(const std::vector<Node>& nodes, const Node& node) {
    size_t at = hash_of(node);
    while (true) {
      Term& entry = slots[at++ & (slots.size() - 1)];
      if (entry == kNoTerm || same_node(nodes[entry], node)) return entry;
    }
  }

  void grow(const std::vector<Node>& nodes) {
    slots.assign(slots.size() * 4, kNoTerm);
    for (Term term = 0; term < nodes.size(); ++term) slot(nodes, nodes[term]) = term;
  }

  std::span<const Term> keep(std::span<const Term> args) {
    if (chunks.empty() || chunks.back().size() + args.size() > chunks.back().capacity()) {
      chunks.emplace_back().reserve(std::max(kArgsPerChunk, args.size()));
    }
    std::vector<Term>& chunk = chunks.back();
    for (const Term arg : args) chunk.push_back(arg);
    return std::span(chunk).last(args.size());
  }
};

CrossLaneOp Node::cross_op() const {
  assert(form == Form::kCross);
  return std::bit_cast<CrossLaneOp>(value);
}

Terms::Terms(Budget& budget, bool normalises)
    : budget_(budget), normalises_(normalises), tables_(std::make_unique<Tables>()) {
  constant(1, 0);
  constant(1, 1);
  lane_ = make({.form = Form::kLane, .width = 32});
  size_ = make({.form = Form::kSize, .width = 32});
}

Terms::~Terms() = default;

Term Terms::make(Node node) {
  budget_.tick();
  Term& slot = tables_->slot(nodes_, node);
  if (slot != kNoTerm) return slot;
  node.traits = own_traits(node);
  node.depth = 0;
  for (const Term arg : node.args) {
    assert(arg < nodes_.size());
    node.traits |= nodes_[arg].traits & ~kIsTable;
    node.depth = std::max(node.depth, nodes_[arg].depth + 1);
  }
  if (node.is(Prim::kIte)) node.traits |= nodes_[node.then()].traits & nodes_[node.otherwise()].traits & kIsTable;
  if (node.form == Form::kCall) {
    const Symbol::Role role = symbols_[node.value]->role;
    if (role == Symbol::Role::kState || role == Symbol::Role::kIteration) node.traits |= kHasState;
  }
  if (node.depth > budget_.depth()) throw Exhausted{Exhausted::Cause::kDepth};
  budget_.check_memory((nodes_.size() * kBytesPerTerm) + (2 * memo_.bytes()));
  node.args = tables_->keep(node.args);
  const Term term = slot = static_cast<Term>(nodes_.size());
  nodes_.push_back(node);
  if (nodes_.size() * 2 > tables_->slots.size()) tables_->grow(nodes_);
  return term;
}

Term Terms::constant(int width, uint64_t bits) {
  return make({.width = static_cast<uint8_t>(width), .value = bits & low_bits(width)});
}

Term Terms::apply(Prim prim, int width, Term a, Term b, Term c, Permissions permissions) {
  if (prim == Prim::kIte) return ite(a, b, c);
  permissions = meaningful_permissions(prim, width, this->width(a), permissions);
  const Key key = {(static_cast<uint32_t>(prim) << 24) | (width << 16) | permissions, a, b, c};
  if (const std::optional<Term> found = memo_.find(key)) return *found;
  const std::array args = {a, b, c};
  const Term term = simplify({.form = Form::kPrim,
                              .prim = prim,
                              .width = static_cast<uint8_t>(width),
                              .permissions = permissions,
                              .args = std::span(args).first(arity(prim))});
  return memo_.set(key, term);
}

Term Terms::simplify(Node node) {
  if (const Term folded = fold_constants(*this, node); folded != kNoTerm) return folded;
  if (!normalises_ && width(node.source()) != 1) return make(node);
  if (const Term spread = distribute(node); spread != kNoTerm) return spread;
  if (width(node.source()) == 1) return simplify_boolean(*this, node);
  return is_float(node.prim) ? simplify_float(*this, node) : simplify_integer(*this, node);
}

// Moves a primitive into the arms of its one selection, if it is of the sinking kind or will fold there.
Term Terms::distribute(const Node& node) {
  std::array args = {kNoTerm, kNoTerm, kNoTerm};
  Term* selection = nullptr;
  for (size_t i = 0; i < node.args.size(); ++i) {
    args[i] = node.args[i];
    if (nodes_[args[i]].is_constant()) continue;
    if (selection != nullptr || !nodes_[args[i]].is(Prim::kIte) || width(args[i]) == 1) return kNoTerm;
    selection = &args[i];
  }
  if (selection == nullptr) return kNoTerm;
  const Node select = nodes_[*selection];
  if (!sinks_into_arms(node.prim) && (!select.has(kIsTable) || is_float(node.prim))) return kNoTerm;
  const auto with = [&](Term arm) {
    *selection = arm;
    return apply(node.prim, node.width, args[0], args[1], args[2], node.permissions);
  };
  const Term first = with(select.then());
  return ite(select.condition(), first, with(select.otherwise()));
}

Term Terms::resize(Term a, int width) {
  return this->width(a) == width ? a : apply(width < this->width(a) ? Prim::kTrunc : Prim::kZExt, width, a);
}

Term Terms::call(const Symbol& symbol, int width, std::span<const Term> args) {
  const auto [entry, added] = tables_->symbol_numbers.try_emplace(symbol.name, symbols_.size());
  if (added) symbols_.push_back(std::make_unique<Symbol>(symbol));
  return make({.form = Form::kCall, .width = static_cast<uint8_t>(width), .value = entry->second, .args = args});
}

Term Terms::choice(Term natural, uint64_t serial) {
  if (nodes_[natural].form == Form::kChoice) natural = nodes_[natural].operand();
  return make({.form = Form::kChoice, .width = nodes_[natural].width, .value = serial, .args = {&natural, 1}});
}

Term Terms::relax(Term value) {
  assert(width(value) == 32);
  const Key key = {UINT32_MAX, value, 0, 0};
  if (const std::optional<Term> found = memo_.find(key)) return *found;
  const Term relaxed = simplify_relax(*this, value);
  return memo_.set(key, relaxed);
}

Term Terms::either(Term full, Term narrow) {
  assert(width(full) == width(narrow));
  if (full == narrow || (nodes_[full].form == Form::kEither && nodes_[full].narrow() == narrow)) return full;
  if (width(full) == 1 && is_negative(full)) {
    const Term opposite = negate(full);
    return negate(either(opposite, negate(narrow)));
  }
  const std::array args = {full, narrow};
  return make({.form = Form::kEither, .width = nodes_[full].width, .args = args});
}

Term Terms::cross(CrossLaneOp cross_op, int width, const std::array<Term, 4>& args, Permissions permissions) {
  return make({.form = Form::kCross,
               .width = static_cast<uint8_t>(width),
               .permissions = permissions,
               .value = std::bit_cast<uint64_t>(cross_op),
               .args = args});
}

Term Terms::rebuild(Term term, std::span<const Term> args) {
  Node node = nodes_[term];
  assert(args.size() == node.args.size());
  if (std::ranges::equal(args, node.args)) return term;
  const auto arg = [&](size_t i) { return i < args.size() ? args[i] : kNoTerm; };
  switch (node.form) {
    case Form::kPrim:
    case Form::kDecision:
      return apply(node.prim, node.width, arg(0), arg(1), arg(2), node.permissions);
    case Form::kChoice:
      return choice(args[0], node.value);
    case Form::kRelax:
      return relax(args[0]);
    case Form::kEither:
      return either(args[0], args[1]);
    default:
      node.args = args;
      const Term rebuilt = make(node);
      if (const auto type = types_.find(term); type != types_.end()) set_type(rebuilt, type->second);
      return rebuilt;
  }
}

Term Terms::with_permissions(Term term, Permissions permissions) {
  Node node = nodes_[term];
  if (node.permissions == permissions) return term;
  node.permissions = permissions;
  if (node.form != Form::kPrim) return make(node);
  const auto arg = [&](size_t i) { return i < node.args.size() ? node.args[i] : kNoTerm; };
  return apply(node.prim, node.width, arg(0), arg(1), arg(2), permissions);
}

Type Terms::type_of(Term call) const {
  if (const auto found = types_.find(call); found != types_.end()) return found->second;
  return width(call) == 1 ? kBool : kI32.with_bits(width(call));
}

void Cone::add(Term root) {
  if (contains(root)) return;
  if (root >= marks_.size()) marks_.resize(terms_.size());
  marks_[root] = true;
  for (const Term arg : terms_[root].args) add(arg);
  members_.push_back(root);
}

Term Rewriter::operator()(Term term) {
  if (const auto found = done_.find(term); found != done_.end()) return found->second;
  terms_.budget().tick();
  const Term result = rule_(*this, term);
  return done_[term] = result;
}

Term Rewriter::descend(Term term) {
  const std::span<const Term> old = terms_[term].args;
  std::vector<Term> args(old.begin(), old.end());
  for (Term& arg : args) arg = (*this)(arg);
  return terms_.rebuild(term, args);
}

std::string to_string(const Terms& terms, Term term, int depth) {
  constexpr std::array kForms = {"", "lane", "size", "", "if", "", "choice", "relax", "either", "cross"};
  const Node node = terms[term];
  if (node.is_constant()) return hex(node.value);
  if (depth == 0) return cat('#', term);
  std::string text = kForms[static_cast<size_t>(node.form)];
  if (node.form == Form::kPrim) text = cat(name_of(node.prim), node.width);
  if (node.form == Form::kCall) text = terms.symbol(term).name;
  if (node.form == Form::kCross) text += hex(node.value);
  if (node.permissions != 0) text += cat('[', node.permissions, ']');
  std::vector<std::string> args;
  for (const Term arg : node.args) args.push_back(to_string(terms, arg, depth - 1));
  return args.empty() ? text : cat(text, '(', join(args, ", "), ')');
}

}  // namespace lockstep::smt
