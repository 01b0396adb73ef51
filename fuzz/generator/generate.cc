#include "fuzz/generator/generate.h"

#include <algorithm>

#include "fuzz/generator/idioms.h"
#include "fuzz/generator/mutate.h"
#include "fuzz/generator/traits.h"
#include "ir/attributes.h"
#include "ir/pipeline.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// An idiom gives an instruction what it is about. This gives any instruction anything else.
void scatter_traits(Shader& shader, const Mix& mix, Random& random) {
  for (Instr* instr : all_instructions(shader)) {
    if (instr->name.starts_with(kGuardName) || instr->is(OpClass::kConstruct) || instr->is(OpClass::kJump)) continue;
    // Loads and stores are half of a shader, and mostly just its interface.
    const uint32_t percent = instr->variable != nullptr && instr->variable->is_varying() ? mix.traits / 4 : mix.traits;
    while (random.chance(percent)) flip_any_trait(shader, *instr, random);
  }
}

Shader write_shader(uint64_t seed, const GenerateOptions& options, bool calls_shaders) {
  Random random(seed);
  Mix mix = choose_mix(random, options.pass, options.portable);
  mix.calls_shaders = calls_shaders;
  Shader shader;
  shader.stage = mix.stage;
  if (!mix.portable && random.chance(5 + (mix.traits / 2)))
    shader.attributes.push_back({std::string(kMemoryModelAttribute)});
  if (!mix.portable && random.chance(4)) shader.attributes.push_back({"no_ld_l", ""});
  if (!mix.portable && random.chance(4)) {
    const uint32_t widths = 1 + random.below(7);
    for (const uint32_t width : {16, 32, 64}) {
      if ((widths * 16 & width) != 0) shader.attributes.push_back({cat(kTowardZeroAttribute, width)});
    }
  }
  if (mix.portable || random.chance(8)) {
    shader.open_denormals = shader.open_reconvergence = shader.open_reduction_order = true;  // As an import has them.
  }
  // There a division or a branch that a pass speculates may be undefined behaviour.
  shader.vulkan_rules = !mix.portable && lockstep::mix(seed, 1) % 6 == 0;
  Writer w(shader, mix, random, shader.entry().body());
  begin_stage(w);
  w.statements(static_cast<int>(random.below(mix.statements)));
  if (mix.aim != nullptr) mix.aim(w);
  w.statements(w.budget);
  write_pipeline(w);
  w.observe_unused();
  end_stage(w);
  w.b.emit({.op = Op::kReturn});
  if (mix.traits != 0) scatter_traits(shader, mix, random);
  return shader;
}

bool speaks_of_subgroup(const std::unique_ptr<Function>& function) {
  return std::ranges::any_of(function->instructions(), [](const Instr* instr) {
    return instr->is(OpClass::kLane) || instr->is(OpClass::kSubgroup);
  });
}

}  // namespace

Shader generate(uint64_t seed, const GenerateOptions& options) {
  Shader shader = write_shader(seed, options, true);
  // No shader may do both.
  if (runs_shaders(shader) && std::ranges::any_of(shader.functions(), speaks_of_subgroup))
    shader = write_shader(seed, options, false);
  // A near miss may take any value of the right type, and a matrix looks like an i64.
  return takes_matrix_for_number(shader) ? generate(mix(seed, 2), options) : std::move(shader);
}

}  // namespace lockstep::fuzz
