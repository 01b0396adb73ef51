#include "ir/interp/compare/allowed.h"

#include <algorithm>
#include <map>

#include "ir/attributes.h"
#include "ir/sampler.h"
#include "ir/semantics/float_rules.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

std::vector<const Instr*> instructions_of(const Shader& shader) {
  std::vector<const Instr*> all;
  for (const auto& function : shader.functions()) all.append_range(function->instructions());
  return all;
}

bool needs_quad(const Instr* instr) {
  return instr->is(OpClass::kDerivative) || instr->info().has(kQuadOp) ||
         (instr->op == Op::kTexture && info(instr->message).implicit_lod);
}

// With a texture's size or level of detail at hand, one kind of request can be made of another; and with derivatives,
// an input can be interpolated by hand. Unknown functions cannot tell whether that was done right.
bool rewords_requests(std::span<const Instr* const> before, std::span<const Instr* const> after) {
  const auto kind = [](const Instr* instr) -> std::string {
    if (instr->op == Op::kCall && instr->callee->name.starts_with("interpolate_at_offset")) return instr->callee->name;
    if (instr->op != Op::kTexture || info(instr->message).is_query()) return "";
    const auto is_zero = [&](Slot slot) {
      const Operand& offset = instr->src(*find_slot(instr->message, slot));
      return offset.def->is_const() && offset.constant_bits()[0] == 0;
    };
    return cat(info(instr->message).name, int{is_zero(Slot::kOffsetU) && is_zero(Slot::kOffsetV)},
               instr->variable->space());
  };
  const bool has_query = std::ranges::any_of(
      after, [](const Instr* instr) { return instr->op == Op::kTexture && info(instr->message).is_query(); });
  std::map<std::string, int> lost;
  for (const Instr* instr : before) lost[kind(instr)] += has_query || instr->op == Op::kCall ? 1 : 0;
  for (const Instr* instr : after) lost.erase(kind(instr));
  return std::ranges::any_of(lost, [](const auto& entry) { return !entry.first.empty() && entry.second != 0; });
}

// What BEFORE interpolates by a function, AFTER may by a decoration, and the other way round.
bool moves_interpolation(const Shader& before, const Shader& after) {
  const auto decorated = [](const Shader& shader) {
    return std::ranges::count_if(shader.variables(), [](const auto& variable) {
      return has_attribute(variable->attributes, "Centroid") || has_attribute(variable->attributes, "Sample");
    });
  };
  return decorated(before) != decorated(after);
}

}  // namespace

AllowedChoices choices_between(const Shader& before, const Shader& after, const Contract& contract) {
  const bool is_vulkan = before.vulkan_rules && after.vulkan_rules;
  const FloatRules rules(before, is_vulkan);
  const std::vector<const Instr*> own = instructions_of(before);
  const std::vector<const Instr*> rewritten = instructions_of(after);
  // A plain derivative is run as the fine one, so the choice shows only if AFTER can have made another.
  const auto may_be_coarse = [](const Instr* instr) {
    return instr->op == Op::kDdxCoarse || instr->op == Op::kDdyCoarse || instr->info().has(kShuffleOp);
  };
  return {.algebraic = contract.algebraic,
          .precision = contract.precision,
          .denormals = contract.as_written ? 0 : rules.open_denormals(),
          .reduction_order = before.open_reduction_order,
          .reconvergence = before.open_reconvergence,
          .conversions = contract.as_written ? 0 : rules.open_rounding(),
          .unflushed_operands = is_vulkan && !contract.as_written,
          .rearranges_specials = is_vulkan,
          .derivatives = std::ranges::any_of(rewritten, may_be_coarse),
          .requests = is_vulkan && (rewords_requests(own, rewritten) || moves_interpolation(before, after))};
}

// A function that AFTER evaluates as often as BEFORE has not been replaced by an approximation of its own, so the one
// implementation may as well be the C library.
PrimSet untouched_functions(const Operations& before, const Operations& after) {
  PrimSet untouched;
  for (size_t prim = 0; prim < untouched.size(); ++prim) untouched[prim] = after.counts[prim] >= before.counts[prim];
  return untouched;
}

bool needs_quads(const Shader& shader) { return std::ranges::any_of(instructions_of(shader), needs_quad); }

bool reads_by_atomics(const Shader& shader) {
  return std::ranges::any_of(instructions_of(shader), [](const Instr* instr) {
    return (instr->op == Op::kAtomic || instr->op == Op::kAtomicCompare || instr->op == Op::kAtomicLoad) &&
           !instr->uses().empty();
  });
}

}  // namespace lockstep::interp
