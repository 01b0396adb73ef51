// Execution modes, as the grammar's table treats them, and the switches of the IR that stand for some.
#include "ir/attributes.h"
#include "ir/semantics/float_rules.h"
#include "ir/spirv/grammar.h"
#include "smt/interface/parts.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using spirv::Treatment;

bool has_floats(const Instr* instr, int width) {
  const auto is_one = [&](Type type) { return type.is_float() && type.bits == width; };
  return is_one(instr->type) ||
         std::ranges::any_of(instr->srcs(), [&](const Operand& source) { return is_one(source.type()); });
}

bool computes(const Side& side, int width) {
  return side.has([&](const Instr* instr) { return instr->info().has(kArithmetic) && has_floats(instr, width); });
}

bool crosses_lanes(const Instr* instr) { return instr->is(OpClass::kSubgroup); }

bool writes(const Side& side, std::string_view builtin) {
  return side.has([&](const Instr* instr) { return instr->op == Op::kStore && instr->variable->builtin == builtin; });
}

// Whether the shader does anything that this mode bears on.
bool bears_on(std::string_view mode, const Side& side) {
  const auto has_side_effect = [](const Instr* instr) {
    if (instr->op == Op::kDiscard || instr->op == Op::kDemote) return true;
    return instr->is(OpClass::kMemory) && instr->info().has(kEffect) && instr->variable->storage != Storage::kLocal &&
           (instr->variable->storage != Storage::kOutput || !instr->variable->builtin.empty());
  };
  for (const int width : {16, 32, 64}) {
    if (!mode.starts_with("Output") && !mode.starts_with("Invocations") && mode.ends_with(cat('.', width)))
      return computes(side, width);
  }
  // Outside a patch these are only limits, and a run shows whether one is passed.
  if (mode.starts_with("OutputVertices") || mode.starts_with("OutputPrimitives"))
    return side.shader.stage != Stage::kGeometry && side.shader.stage != Stage::kMesh;
  if (mode == "EarlyFragmentTests") return side.has(has_side_effect);
  if (mode == "DepthReplacing") return writes(side, "FragDepth");
  if (mode == "StencilRefReplacingEXT") return writes(side, "FragStencilRefEXT");
  if (mode == "SubgroupUniformControlFlowKHR") return side.has(crosses_lanes) && side.shader.open_reconvergence;
  if (mode.contains("Quad") && mode != "Quads")
    return side.has([](const Instr* instr) { return instr->info().has(kConvergent) && instr->op != Op::kBarrier; });
  return true;
}

void note_mode(const Attribute& attribute, bool is_lost, const Side& after, const Contract& contract,
               InterfaceChanges& changes) {
  const std::string_view name = attribute.name;
  if (name.starts_with("spirv.") || name.starts_with("nir.") || name.starts_with(kPreserveAttribute) ||
      name.starts_with(kDefaultMaskAttribute))
    return;
  if (name == kMemoryModelAttribute && !is_lost) return;
  if (name.starts_with(kDenormalsAttribute) && contract.as_written) return;
  const Treatment treatment = name == kAssertionAttribute
                                  ? Treatment::kPromise
                                  : treatment_of(spirv::WordKind::kMode, name.substr(0, name.find('.')));
  if (treatment == (is_lost ? Treatment::kPromise : Treatment::kGuarantee)) return;

  std::string text =
      cat("the shader ", is_lost ? "loses " : "gains ", name, attribute.value.empty() ? "" : " ", attribute.value);
  // A promise that is gained may well be kept, and what is not in the table is only known to differ.
  const bool is_fault = (treatment == Treatment::kEqual || treatment == Treatment::kGuarantee) && bears_on(name, after);
  if (is_fault && name.starts_with(kDenormalsAttribute))
    return InterfaceChanges::keep(changes.float_mode, std::move(text));
  changes.add(is_fault, std::move(text));
}

// These modes bind loads, stores and selections too, which have no flags of their own.
void compare_moves(const Side& before, const Side& after, InterfaceChanges& changes) {
  const FloatRules old_rules(before.shader, before.shader.vulkan_rules);
  const FloatRules new_rules(after.shader, before.shader.vulkan_rules);
  for (const int width : {16, 32, 64}) {
    if ((new_rules.of_moves(width) & ~old_rules.of_moves(width)) == 0) continue;
    if (!after.has([&](const Instr* instr) { return has_floats(instr, width); })) continue;
    InterfaceChanges::keep(changes.float_mode,
                           old_rules.has_masks()
                               ? cat("the shader's FPFastMathDefault for ", width, " bits lets it ignore more")
                               : cat("the shader loses SignedZeroInfNanPreserve for ", width, " bits"));
  }
}

}  // namespace

void compare_modes(const Side& before, const Side& after, const Contract& contract, InterfaceChanges& changes) {
  const Shader& old = before.shader;
  const Shader& now = after.shader;
  for (const Attribute& attribute : old.attributes) {
    if (!std::ranges::contains(now.attributes, attribute)) note_mode(attribute, true, after, contract, changes);
  }
  for (const Attribute& attribute : now.attributes) {
    if (!std::ranges::contains(old.attributes, attribute)) note_mode(attribute, false, after, contract, changes);
  }
  if (!contract.as_written) compare_moves(before, after, changes);

  const auto may_flush = [](const Instr* instr) { return instr->info().has(kArithmetic) && !instr->has(kFlush); };
  if (now.open_denormals && !old.open_denormals && !contract.as_written && after.has(may_flush))
    changes.add(false, "AFTER may flush denormals, and BEFORE may not");
  if (now.open_reconvergence && !old.open_reconvergence && after.has(crosses_lanes)) {
    const bool branches = after.has([](const Instr* instr) { return instr->is(OpClass::kConstruct); });
    changes.add(branches && old.vulkan_rules, "the shader loses MaximallyReconvergesKHR");
  }
  const auto count = [](const Side& side, Op op) { return std::ranges::count(side.instructions, op, &Instr::op); };
  if (count(after, Op::kF2f16Rtne) < count(before, Op::kF2f16Rtne) &&
      count(after, Op::kF2f16) > count(before, Op::kF2f16) && (FloatRules(now, true).open_rounding() & 16) != 0)
    changes.add(true, "a conversion to 16 bits loses FPRoundingMode RTE");
  const auto is_ordered_sum = [](const Instr* instr) {
    return crosses_lanes(instr) && instr->has(kExact) &&
           (instr->reduction == Op::kFadd || instr->reduction == Op::kFmul);
  };
  if (now.open_reduction_order && !old.open_reduction_order && before.has(is_ordered_sum))
    changes.add(false, "BEFORE fixes the order of a float reduction, and AFTER does not");
}

}  // namespace lockstep::smt
