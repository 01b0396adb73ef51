// One hash-consed graph of bit-vector terms for both shaders, so that what a pass left alone is the same term.
//
// A term is a scalar as one lane sees it. Terms simplify as they are built, by rules that keep the set of values a term
// may take (smt/terms/rules.h). Booleans are binary decision diagrams over the other 1-bit terms, their atoms.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/semantics/domain.h"
#include "ir/type.h"
#include "smt/terms/budget.h"
#include "smt/terms/memo.h"

namespace lockstep::smt {

// A term's arguments always have smaller numbers than it.
using Term = uint32_t;
inline constexpr Term kFalse = 0;
inline constexpr Term kTrue = 1;
inline constexpr Term kNoTerm = UINT32_MAX;

enum class Form : uint8_t {
  kConstant,
  kLane,      // The lane that the term is about.
  kSize,      // The subgroup size.
  kPrim,      // A primitive with its permissions. Prim::kIte is a selection.
  kDecision,  // (atom, then, else), a node of a decision diagram.
  kCall,      // An unknown function, the symbol `value`, of the arguments.
  kChoice,    // (natural): any value at all.
  kRelax,     // (x): the f32 x, or x rounded to f16.
  kEither,    // (full, narrow): an integer operation evaluated in 32 bits, or in 16.
  kCross,     // (index, iteration, mask, operand): `value` is a CrossLaneOp. The last two range over all lanes.
};

// What a kCross term computes from its operand in the lanes of its mask. Its index is the lane that asks, or the one
// that is read. Its iteration is that of the innermost loop around it, which stands for the lanes still in that loop.
struct CrossLaneOp {
  enum class Kind : uint8_t { kBallot, kFirst, kRead, kActive, kFold, kDerivative, kQuad, kDiffers };
  Kind kind;
  Op op = Op::kMov;  // Of a fold or derivative.
  Op reduction = Op::kMov;
  uint8_t number = 0;  // A ballot's word, or a fold's cluster.
  bool flush = false;
  std::array<uint8_t, 3> padding{};

  // It is undefined unless the whole quad is active.
  bool needs_quad() const { return kind == Kind::kDerivative || kind == Kind::kQuad; }
};

enum Trait : uint8_t {
  kHasSymbol = 1 << 0,  // Not made of constants alone.
  kHasChoice = 1 << 1,
  kHasPermission = 1 << 2,  // A permission, kRelax or kEither.
  kHasCross = 1 << 3,
  kHasState = 1 << 4,  // A loop's state.
  kHasLane = 1 << 5,
  kIsTable = 1 << 6,  // A constant, or a selection among constants. Not inherited.
};

struct Node {
  Form form = Form::kConstant;
  Prim prim = Prim::kIte;
  uint8_t width = 0;
  Permissions permissions = 0;
  uint8_t traits = 0;
  uint32_t depth = 0;
  uint64_t value = 0;
  std::span<const Term> args;

  bool is(Prim other) const { return form == Form::kPrim && prim == other; }
  bool is_constant() const { return form == Form::kConstant; }
  bool has(Trait trait) const { return (traits & trait) != 0; }
  // It has one value, whatever an implementation chooses.
  bool is_firm() const { return (traits & (kHasChoice | kHasPermission)) == 0; }
  // A selection or a node of a decision diagram.
  bool branches() const { return form == Form::kDecision || is(Prim::kIte); }
  bool is_selection() const { return is(Prim::kIte) && width != 1; }

  // The arguments by name. Each asserts that the node has such a part.
  Term source() const { return part(0, form == Form::kPrim || branches()); }  // The first of any primitive.
  // Of a unary primitive, a choice, a kRelax or a kCross.
  Term operand() const { return form == Form::kCross ? args[3] : part(0, args.size() == 1 && form != Form::kCall); }
  Term left() const { return part(0, is_binary()); }
  Term right() const { return part(1, is_binary()); }
  Term addend() const { return part(2, is(Prim::kFFma)); }
  Term condition() const { return part(0, branches()); }
  Term then() const { return part(1, branches()); }
  Term otherwise() const { return part(2, branches()); }
  Term arm(bool taken) const { return taken ? then() : otherwise(); }
  Term full() const { return part(0, form == Form::kEither); }
  Term narrow() const { return part(1, form == Form::kEither); }
  // What a choice, a kRelax or a kEither is as written.
  Term plain() const { return part(0, form == Form::kChoice || form == Form::kRelax || form == Form::kEither); }
  Term index() const { return part(0, form == Form::kCross); }
  Term iteration() const { return part(1, form == Form::kCross); }
  Term mask() const { return part(2, form == Form::kCross); }
  CrossLaneOp cross_op() const;

 private:
  bool is_binary() const { return form == Form::kPrim && prim != Prim::kIte && args.size() >= 2; }
  Term part(size_t position, bool exists) const {
    assert(exists);
    return args[position];
  }
};

struct Symbol {
  enum class Role : uint8_t {
    kContent,    // (address[, lane]): what `space` holds at the start.
    kLength,     // (descriptor offset): of the run-time array of `space`.
    kBytes,      // (descriptor offset): the size of `space`, where its length follows from that.
    kActive,     // (lane)
    kState,      // (lane): a value at the start of the current iteration of `loop`, or of its last once it has ended.
    kIteration,  // (lane): the number of that iteration.
    kTexel,
    kOther,
  };
  std::string name;
  Role role = Role::kOther;
  std::string space;
  uint64_t loop = 0;
};

class Terms {
 public:
  // Without `normalises`, it folds only constants, booleans and selections.
  explicit Terms(Budget& budget, bool normalises = true);
  ~Terms();
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  // By value, as building a term moves the others. Its `args` stay valid.
  Node operator[](Term term) const { return nodes_[term]; }
  int width(Term term) const { return nodes_[term].width; }
  size_t size() const { return nodes_.size(); }
  Budget& budget() const { return budget_; }

  Term constant(int width, uint64_t bits);
  Term real(int width, double value) { return constant(width, from_double(value, width)); }
  Term lane() const { return lane_; }
  Term subgroup_size() const { return size_; }
  Term apply(Prim prim, int width, Term a, Term b = kNoTerm, Term c = kNoTerm, Permissions permissions = 0);
  // For a primitive whose result is as wide as `a`.
  Term op(Prim prim, Term a, Term b = kNoTerm) { return apply(prim, width(a), a, b); }
  Term equal(Term a, Term b) { return apply(Prim::kEq, 1, a, b); }
  Term below(Term a, Term b) { return apply(Prim::kULt, 1, a, b); }
  // Truncates or zero-extends.
  Term resize(Term a, int width);
  Term call(const Symbol& symbol, int width, std::span<const Term> args = {});
  // Choices with different serials are independent.
  Term choice(Term natural, uint64_t serial = 0);
  Term relax(Term value);
  Term either(Term full, Term narrow);
  Term cross(CrossLaneOp cross_op, int width, const std::array<Term, 4>& args, Permissions permissions = 0);
  // Exactly this node, unsimplified.
  Term make(Node node);
  // `term` with other arguments, simplified.
  Term rebuild(Term term, std::span<const Term> args);
  Term with_permissions(Term term, Permissions permissions);

  Term ite(Term condition, Term a, Term b);
  Term negate(Term a) { return ite(a, kFalse, kTrue); }
  Term both(Term a, Term b) { return ite(a, b, kFalse); }
  Term any(Term a, Term b) { return ite(a, kTrue, b); }
  // Whether it holds when all its atoms are false. Exactly one of a condition and its opposite does.
  bool is_negative(Term condition) const;
  // These two look only at the boolean structure, so they may miss.
  bool implies(Term a, Term b) { return ite(a, b, kTrue) == kTrue; }
  bool excludes(Term a, Term b) { return both(a, b) == kFalse; }
  // A boolean that agrees with `condition` wherever `care` holds, and is usually smaller.
  Term restrict(Term condition, Term care);
  // `term` without the outer selections that `path` decides.
  Term given(Term term, Term path);

  const Symbol& symbol(Term call) const { return *symbols_[nodes_[call].value]; }
  // The type as which a call's result is read. It guides simulation and names a counterexample's values.
  void set_type(Term call, Type type) { types_.try_emplace(call, type); }
  Type type_of(Term call) const;

 private:
  struct Tables;
  using Key = Memo::Key;

  Term simplify(Node node);
  Term distribute(const Node& node);
  Term select(Term condition, Term a, Term b);
  Term decide(Term f, Term g, Term h, int& steps);
  Term restrict(Term f, Term care, int& steps);
  Term decision(Term atom, Term high, Term low);
  Term top_atom(Term f) const;
  Term cofactor(Term f, Term atom, bool value) const;

  Budget& budget_;
  bool normalises_;
  std::vector<Node> nodes_;
  std::unique_ptr<Tables> tables_;
  Memo memo_;
  std::vector<std::unique_ptr<Symbol>> symbols_;
  std::unordered_map<Term, Type> types_;
  Term lane_;
  Term size_;
};

// A set of terms, with everything below them.
class Cone {
 public:
  explicit Cone(const Terms& terms) : terms_(terms) {}

  void add(Term root);
  bool contains(Term term) const { return term < marks_.size() && marks_[term]; }
  // Each after its arguments.
  std::span<const Term> members() const { return members_; }

 private:
  const Terms& terms_;
  std::vector<bool> marks_;
  std::vector<Term> members_;
};

// A function on terms that is computed once for each.
class Rewriter {
 public:
  using Rule = std::function<Term(Rewriter& self, Term term)>;

  Rewriter(Terms& terms, Rule rule) : terms_(terms), rule_(std::move(rule)) {}

  Term operator()(Term term);
  // `term` over its rewritten arguments.
  Term descend(Term term);

 private:
  Terms& terms_;
  Rule rule_;
  std::unordered_map<Term, Term> done_;
};

// A term as text, cut off below `depth`. For debugging and tests.
std::string to_string(const Terms& terms, Term term, int depth = 6);

}  // namespace lockstep::smt
