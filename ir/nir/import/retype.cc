#include "ir/nir/import/retype.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/builder.h"
#include "ir/nir/alu/alu.h"

namespace lockstep::nir {
namespace {

bool is_untyped_memory(const Instr& instr) {
  return (instr.op == Op::kLoad || instr.op == Op::kStore) &&
         (instr.variable->storage == Storage::kMemory || element_of(*instr.variable).length == kEveryOffset);
}

bool is_untyped(const Instr& instr) {
  const bool moves =
      instr.is_phi() || instr.op == Op::kBcsel || instr.op == Op::kReadFirst || instr.info().has(kShuffleOp);
  return (moves || is_untyped_memory(instr)) && instr.type.is_int() && instr.type.bits >= 16 &&
         instr.type.components == 1;
}

// Whether an untyped instruction hands this source on as it is.
bool passes_on(const Instr& instr, size_t source) {
  return instr.is_phi() || (instr.op == Op::kBcsel ? source != 0 : instr.op != Op::kLoad && source == 0);
}

bool is_any_bits(const Use& use) {
  const Instr& user = *use.user;
  return user.op == Op::kCall || user.op == Op::kForeign ||
         (user.op == Op::kStore && is_untyped_memory(user) && use.index + 1 == user.num_srcs());
}

class Retyper {
 public:
  explicit Retyper(Shader& shader) : shader_(shader), is_seen_(shader.entry().id_bound()) {}

  void run() {
    const std::vector<Instr*> all = shader_.entry().instructions();
    for (Instr* instr : all) {
      if (is_untyped(*instr) && !is_seen_[instr->id()]) retype_web(instr);
    }
    for (Instr* store : all) {
      if (store->op != Op::kStore || !is_untyped_memory(*store)) continue;
      const Operand value = store->srcs().back();
      if (value.def->op != Op::kBitcast || !value.type().is_int()) continue;
      store->set_src(store->num_srcs() - 1, value.through(value.def->src(0)));
      store->variable = float_view(store->variable);
    }
  }

 private:
  void retype_web(Instr* first) {
    std::vector<Instr*> web;
    bool has_float = false;
    bool has_integer = false;
    const auto reach = [&](Instr* instr) {
      if (!is_seen_[instr->id()]) web.push_back(instr);
      is_seen_[instr->id()] = true;
    };
    const auto meet = [&](const Instr& other) { (other.op == Op::kBitcast ? has_float : has_integer) = true; };
    reach(first);
    for (size_t next = 0; next < web.size(); ++next) {
      const Instr& member = *web[next];
      for (size_t i = 0; i < member.num_srcs(); ++i) {
        Instr* source = member.src(i).def;
        if (passes_on(member, i) && !source->is(OpClass::kLeaf)) is_untyped(*source) ? reach(source) : meet(*source);
      }
      for (const Use& use : member.uses()) {
        if (!is_any_bits(use))
          is_untyped(*use.user) && passes_on(*use.user, use.index) ? reach(use.user) : meet(*use.user);
      }
    }
    if (has_float && !has_integer) make_float(web);
  }

  void make_float(const std::vector<Instr*>& web) {
    for (Instr* member : web) member->type.kind = Kind::kFloat;
    for (Instr* member : web) {
      if (member->op == Op::kLoad) member->variable = float_view(member->variable);
      Builder b = Builder::before(member);
      for (size_t i = 0; i < member->num_srcs(); ++i) {
        if (passes_on(*member, i)) member->set_src(i, as_kind(b, member->src(i), Kind::kFloat));
      }
      for (const Use& use : std::vector(member->uses().begin(), member->uses().end())) {
        if (use.user->op == Op::kBitcast) {
          use.user->replace_uses(member);
          use.user->op = Op::kMov;
        } else if (is_any_bits(use)) {
          Builder at_user = Builder::before(use.user);
          use.user->set_src(use.index, as_kind(at_user, member, Kind::kInt));
        }
      }
    }
  }

  Variable* float_view(Variable* integers) {
    Variable*& view = views_[integers];
    if (view != nullptr) return view;
    Variable floats = *integers;
    DataType* scalar = &floats.type;
    while (!scalar->parts.empty()) scalar = scalar->parts.data();
    scalar->value.kind = Kind::kFloat;
    return view = shader_.add_variable(std::move(floats));
  }

  Shader& shader_;
  std::vector<bool> is_seen_;
  std::map<const Variable*, Variable*> views_;
};

}  // namespace

void retype(Shader& shader) { Retyper(shader).run(); }

void retype_unknowns(std::span<Shader* const> shaders) {
  std::vector<Instr*> unknowns;
  for (Shader* shader : shaders) unknowns.append_range(shader->entry().instructions());
  std::erase_if(unknowns, [](const Instr* each) {
    return (each->op != Op::kCall && each->op != Op::kForeign) || !each->type.is_int();
  });
  std::set<std::string_view> floats;
  std::set<std::string_view> integers;
  for (const Instr* unknown : unknowns) {
    for (const Use& use : unknown->uses()) {
      if (is_any_bits(use) || (is_untyped(*use.user) && passes_on(*use.user, use.index))) continue;
      (use.user->op == Op::kBitcast ? floats : integers).insert(unknown->callee->name);
    }
  }
  for (Instr* unknown : unknowns) {
    if (!floats.contains(unknown->callee->name) || integers.contains(unknown->callee->name)) continue;
    const Type integer = unknown->type;
    const std::vector<Use> uses(unknown->uses().begin(), unknown->uses().end());
    unknown->callee->return_type.kind = unknown->type.kind = Kind::kFloat;
    Instr* bits = Builder::after(unknown).op(Op::kBitcast, {unknown}, integer);
    for (const Use& use : uses) {
      use.user->set_src(use.index, bits);
      if (use.user->op == Op::kBitcast) use.user->replace_uses(unknown);
    }
  }
}

}  // namespace lockstep::nir
