#include "ir/transform/demote.h"

#include "ir/attributes.h"
#include "ir/builder.h"

namespace lockstep {
namespace {

bool is_within(const Instr* instr, const Region* region) {
  while (instr != nullptr && instr->region() != region) instr = instr->parent();
  return instr != nullptr;
}

}  // namespace

Variable* add_temporary(Shader& shader, Type type, const Instr* like) {
  Variable variable{.type = DataType::of(type), .attributes = {{std::string(kTemporaryAttribute)}}};
  if (like != nullptr) {
    variable.name = like->name;
    variable.precision = like->is_phi() ? like->precision : Precision::kNone;
    variable.type.is_unsigned = type.is_int() && (like->has(kUnsigned) || !is_relaxed(variable.precision));
  }
  return shader.add_variable(std::move(variable));
}

void demote_phis(Shader& shader, Function& function) {
  std::vector<std::pair<Instr*, Variable*>> phis;
  for (Instr* phi : function.instructions()) {
    if (!phi->is_phi()) continue;
    phis.emplace_back(phi, add_temporary(shader, phi->type, phi));
    phi->replace_uses(Builder::after(phi).load(phis.back().second));
  }
  for (const auto& [phi, temporary] : phis) {
    for (size_t i = 0; i < phi->num_srcs(); ++i) Builder::before(phi->edge(i)).store(temporary, {}, phi->src(i));
  }
  for (const auto& [phi, temporary] : phis) function.erase(phi);
}

void demote_escaping_values(Shader& shader, Function& function) {
  for (Instr* value : function.instructions()) {
    std::vector<Use> outside(value->uses().begin(), value->uses().end());
    std::erase_if(outside, [&](const Use& use) { return is_within(use.user, value->region()); });
    if (outside.empty()) continue;
    Variable* temporary = add_temporary(shader, value->type, value);
    Builder::after(value).store(temporary, {}, value);
    for (const Use& use : outside) {
      use.user->set_src(use.index, use.operand().through(Builder::before(use.user).load(temporary)));
    }
  }
}

}  // namespace lockstep
