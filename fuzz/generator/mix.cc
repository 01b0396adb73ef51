#include "fuzz/generator/mix.h"

#include <algorithm>
#include <array>

#include "fuzz/generator/idioms.h"

namespace lockstep::fuzz {
namespace {

struct Feature {
  Idiom idiom;
  uint32_t presence;  // The percentage of mixes that have it.
  uint32_t weight;
  bool portable;
};

constexpr auto kFeatures = std::to_array<Feature>({
    {write_arithmetic, 100, 8, true},
    {write_vector, 40, 2, true},
    {write_branch, 70, 3, true},
    {write_switch, 20, 2, true},
    {write_loop, 45, 2, true},
    {write_block, 10, 1, true},
    {write_output, 60, 2, true},
    {write_memory, 35, 4, true},
    {write_accesses, 15, 2, false},
    {write_effect, 10, 1, false},
    {write_call, 20, 2, true},
    {write_lane_operation, 25, 3, false},
    {write_derivative, 10, 1, false},
    {write_sample, 10, 1, false},
    {write_saturated_web, 10, 1, true},
    {write_uniform_subgroup, 10, 1, false},
    {write_modifier_chain, 10, 2, false},
    {write_inverted_logic, 10, 1, true},
    {write_relaxed_region, 5, 1, false},
    {write_round_trip, 5, 1, false},
    {write_constant_expression, 15, 2, true},
    {write_constant_chain, 20, 3, true},
    {write_repeat, 15, 2, true},
    {write_hazard, 8, 1, false},
    {write_copies, 15, 1, true},
    {write_dead_code, 10, 1, true},
    {write_rule, 10, 2, false},
    {write_pointers, 12, 2, false},
    {write_ray_query, 2, 1, false},
    {write_sized_array, 4, 2, false},
    {write_extension, 6, 2, false},
});

struct Profile {
  std::string_view pass;
  Idiom aim;
};

constexpr auto kProfiles = std::to_array<Profile>({
    {"opt_fsat", write_saturated_web},
    {"opt_uniform_subgroup", write_uniform_subgroup},
    {"fold_modifiers", write_modifier_chain},
    {"legalize_invert", write_inverted_logic},
    {"lower_precision", write_relaxed_region},
    {"opt_sampler", write_sample},
    {"copy_prop", write_copies},
    {"dce", write_dead_code},
    {"fold_constants", write_constant_expression},
    {"opt_algebraic", write_rule},
    {"cse", write_repeat},
    {"inline", write_call},
    {"remove_round_trips", write_round_trip},
});

// 0 in all but `presence` percent of the mixes, and otherwise up to `most`.
uint32_t sometimes(Random& random, uint32_t presence, uint32_t most) {
  return random.chance(presence) ? 1 + random.below(most) : 0;
}

void choose_idioms(Random& random, std::string_view pass, Mix& mix) {
  for (const Feature& feature : kFeatures) {
    if (mix.portable && !feature.portable) continue;
    const uint32_t presence = mix.portable ? std::min(2 * feature.presence, 100U) : feature.presence;
    mix.idioms.insert(mix.idioms.end(), sometimes(random, presence, feature.weight), feature.idiom);
  }
  if (mix.portable) return;
  const auto* profile = std::ranges::find_if(kProfiles, [&](const Profile& at) { return pass.starts_with(at.pass); });
  mix.aim = profile != kProfiles.end() ? profile->aim : random.pick(kProfiles).aim;
  mix.idioms.insert(mix.idioms.end(), 1 + (mix.idioms.size() / 4), mix.aim);
}

void choose_stage(Random& random, Mix& mix) {
  mix.overlays_shared = random.chance(30);
  if (random.chance(80)) {
    mix.stage = random.chance(25) ? Stage::kFragment : Stage::kCompute;
    return;
  }
  mix.stage = static_cast<Stage>(1 + random.below(static_cast<uint32_t>(Stage::kCallable)));
  // These speak of the subgroup, which a lane may leave when it calls another shader.
  if (is_ray_tracing(mix.stage)) {
    for (const Idiom idiom : {write_lane_operation, write_uniform_subgroup, write_hazard})
      std::erase(mix.idioms, idiom);
  }
  mix.idioms.insert(mix.idioms.end(), 1 + (mix.idioms.size() / 2), write_pipeline);
}

void choose_scalars(Random& random, Mix& mix) {
  mix.scalars = {kBool, kI32, kF32};
  mix.scalars.insert(mix.scalars.end(), random.below(6), kF32);
  mix.scalars.insert(mix.scalars.end(), random.below(6), kI32);
  for (const Type type : {kI8, kI16, kI64, kF16, kF64}) {
    if (!mix.portable || type.bits == 64) mix.scalars.insert(mix.scalars.end(), sometimes(random, 18, 4), type);
  }
}

}  // namespace

Mix choose_mix(Random& random, std::string_view pass, bool portable) {
  Mix mix{.portable = portable};
  choose_idioms(random, pass, mix);
  choose_scalars(random, mix);
  mix.statements = static_cast<int>(1 + random.below(random.chance(portable ? 30 : 75) ? 6 : 20));
  mix.vectors = sometimes(random, 55, 70);
  mix.constants = 8 + random.below(30);
  mix.float_controls = sometimes(random, 50, 60);
  mix.uniform_conditions = random.below(80);
  mix.jumps = sometimes(random, 60, 50);
  mix.near_misses = sometimes(random, 80, 35);
  if (portable) {
    mix.base_flags = random.chance(50) ? kExact : 0;
    return mix;
  }
  choose_stage(random, mix);
  // All lanes work on a cooperative matrix together, so none leaves early.
  if (has_workgroup(mix.stage) && random.chance(4)) {
    mix.idioms.insert(mix.idioms.end(), 1 + (mix.idioms.size() / 2), write_matrices);
    mix.jumps = 0;
    mix.uniform_conditions = 100;
  }
  const bool relaxed = mix.aim == write_relaxed_region;
  mix.undefs = sometimes(random, 10, 6);
  mix.modifiers = sometimes(random, mix.aim == write_modifier_chain ? 85 : 35, 45);
  mix.clamps = sometimes(random, 30, 25);
  mix.relaxed_variables = relaxed ? 45 + random.below(55) : sometimes(random, 18, 80);
  mix.declared_precisions = sometimes(random, mix.relaxed_variables != 0 ? 50 : 3, 35);
  for (const Flag flag : {kExact, kPreserve, kFlush})
    mix.base_flags |= random.chance(flag == kFlush ? 4 : 15) ? flag : 0;
  // A permission can only be gained where it was withheld.
  if (random.chance(12)) mix.base_flags |= kExact | kPreserve;
  mix.boundaries = sometimes(random, 50, 60);
  mix.traits = sometimes(random, 40, 45);
  // Every opcode with every type, and little else.
  if (random.chance(8)) {
    mix.scalars = {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64};
    mix.rare_forms = 50;
    mix.traits = 30 + random.below(40);
    mix.vectors = 40 + random.below(50);
    mix.statements += 4;
    mix.idioms.insert(mix.idioms.end(), 3 * mix.idioms.size(), write_any_opcode);
  }
  return mix;
}

}  // namespace lockstep::fuzz
