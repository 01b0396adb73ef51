// An opcode's formula, written out with other opcodes, computes what the opcode does.
#include "ir/transform/expand.h"

#include <gtest/gtest.h>

#include "ir/interp/compare/compare.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "tests/device/opcode_shaders.h"

namespace lockstep {
namespace {

TEST(ExpandFormula, KeepsTheMeaningOfEveryOpcode) {
  for (const OpInfo& op : all_ops()) {
    if (op.op_class != OpClass::kAlu) continue;
    for (const std::string& text : device::shaders_for(op.op)) {
      const Shader before = *parse_shader(text);
      const Shader after = before.clone();
      for (Instr* instr : after.entry().instructions()) {
        if (instr->op != op.op) continue;
        Builder builder = Builder::before(instr);
        builder.flags = instr->flags;
        instr->replace_uses(expand_formula(builder, *instr));
        after.entry().erase(instr);
      }
      ASSERT_FALSE(find_violation(after)) << print_shader(after);
      const Search search = search_difference(before, after, {.contract = Contract::float_exact()}, 1, 0, 12);
      EXPECT_GT(search.answered, 0) << op.name;
      EXPECT_FALSE(search.found) << op.name << ": " << search.found->summary;
    }
  }
}

}  // namespace
}  // namespace lockstep
