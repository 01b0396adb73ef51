#include "ir/interp/compare/trials.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/interp/machine/fill.h"
#include "ir/interp/machine/machine.h"
#include "ir/sampler.h"

namespace lockstep::interp {
namespace {

constexpr size_t kMaxConstants = 256;

int pick_size(const Survey& survey, const CompareOptions& options, int trial, Random& random) {
  constexpr std::array kSizes = {4, 4, 8, 8, 8, 8, 8, 16, 32, 64, 64, 128};
  const int wanted = !survey.sees_lanes ? 4 << random.below(2) : (trial == 0 ? 8 : random.pick(kSizes));
  return allowed_size(wanted, options);
}

Lanes pick_lanes(const Survey& survey, int count, int trial, Random& random) {
  const Lanes all = first_lanes(count);
  const auto some = [&](uint32_t percent) {
    Lanes chosen = 0;
    for (int lane = 0; lane < count; ++lane) chosen |= random.chance(percent) ? only(lane) : 0;
    return chosen;
  };
  const int one = static_cast<int>(random.below(count));
  Lanes lanes = all;
  switch (trial == 0 ? 0 : random.below(survey.sees_lanes ? 10 : 7)) {
    case 4:
    case 5:
    case 6:
      lanes = trial % 2 == 0 ? 1 : only(one);
      break;
    case 7:
      lanes = first_lanes(one + 1);
      break;
    case 8:
      lanes = some(50) | only(one);
      break;
    case 9:
      lanes = some(12) | only(one);
      break;
    default:
      break;
  }
  if (survey.needs_quads && random.chance(90)) {
    for (const int lane : Each(lanes)) lanes |= first_lanes(4) << (lane & ~3);
  }
  return lanes & all;
}

std::vector<Scalar> pick_palette(const Survey& survey, int trial, Random& random) {
  const uint32_t kind = trial < kFirstTrialWithConstants ? 0 : random.below(10);
  if (kind >= 7) return survey.constants;
  if (kind == 6) {
    return {{kI32, fill_value(Fill::kMixed, kI32, random.next())},
            {kF32, fill_value(Fill::kMixed, kF32, random.next())}};
  }
  if (kind == 5 && survey.has_loops) return {{kI32, 40 + random.below(261)}, {kI32, 40 + random.below(30)}, {kI32, 1}};
  return {};
}

}  // namespace

void Survey::add(const Shader& shader, bool with_constants) {
  with_constants_ = with_constants;
  for (const auto& function : shader.functions()) add(function->body());
  for (const auto& variable : shader.variables()) {
    has_aliases |= variable->aliased;
    shares_memory |= variable->storage == Storage::kGroupOutput;
    sees_helpers |= variable->builtin == "HelperInvocation";
    shares_memory |= variable->builtin == "SubgroupId";
  }
}

void Survey::add(const Region& region) {
  for (const Instr& instr : region) {
    sees_lanes |= instr.is(OpClass::kLane) || instr.is(OpClass::kSubgroup) || instr.op == Op::kBarrier;
    sees_lanes |= instr.op == Op::kForeignAccess;
    has_textures |= instr.op == Op::kForeign;
    sees_lanes |= instr.variable != nullptr && (instr.variable->is_descriptor_array() ||
                                                (instr.variable->storage == Storage::kPush && index_count(instr) > 1));
    sees_helpers |=
        instr.op == Op::kIsHelper || (instr.op == Op::kStore && instr.variable->storage == Storage::kBuffer);
    has_loose_marks |= instr.has(kNonUniformIndex) || instr.has(kNonUniformSamplerIndex);
    shares_memory |=
        instr.op == Op::kBarrier || (instr.variable != nullptr && instr.variable->storage == Storage::kShared);
    has_textures |= instr.op == Op::kTexture;
    needs_quads |= instr.is(OpClass::kDerivative) || (instr.op == Op::kTexture && info(instr.message).implicit_lod);
    has_loops |= instr.op == Op::kLoop;
    sees_lengths |= instr.op == Op::kArrayLength;
    for (const Region* inner : instr.regions()) {
      for (const uint64_t value : inner->cases) add(instr.src(0).type(), value);
      add(*inner);
    }
    for (const Operand& source : instr.srcs()) {
      if (!with_constants_ || !source.def->is_const() || source.type().is_bool()) continue;
      for (int c = 0; c < source.components; ++c) add(source.type().scalar(), source.def->bits[source.swizzle[c]]);
    }
  }
}

void Survey::add(Type type, uint64_t bits) {
  if (!with_constants_ || seen_.size() >= kMaxConstants || std::ranges::contains(seen_, Scalar{type, bits})) return;
  seen_.push_back({type, bits});
  const uint64_t negated = type.is_float() ? bits ^ sign_bit(type.bits) : -bits;
  for (const uint64_t near : {bits, bits, bits + 1, bits - 1, negated})
    constants.push_back({type, near & low_bits(type.bits)});
}

int allowed_size(int wanted, const CompareOptions& options) {
  return std::max(std::min({wanted, options.max_subgroup_size, options.target.max_subgroup_size}),
                  options.min_subgroup_size);
}

Inputs trial_inputs(const Shader& before, const Survey& survey, const CompareOptions& options, uint64_t seed,
                    int trial) {
  constexpr std::array kFills = {Fill::kSmall, Fill::kTypical, Fill::kSpecial, Fill::kMixed,
                                 Fill::kSmall, Fill::kSpecial, Fill::kMixed,   Fill::kTypical,
                                 Fill::kSmall, Fill::kRandom,  Fill::kSpecial};
  Random random(mix(seed, trial));
  Inputs inputs;
  inputs.subgroup_size = pick_size(survey, options, trial, random);
  const auto count = static_cast<int>(std::min<uint64_t>(inputs.subgroup_size, invocations_of(before)));
  inputs.active = to_mask(pick_lanes(survey, count, trial, random));
  inputs.fill = kFills[trial % kFills.size()];
  inputs.seed = random.next();
  inputs.texel_seed = survey.has_textures ? random.below(1000) : 0;
  inputs.texel_grid = survey.has_textures && random.chance(60);
  inputs.buffers_overlap = survey.has_aliases && random.chance(40);
  inputs.palette = pick_palette(survey, trial, random);
  if ((survey.sees_lengths || options.assumptions.robust_buffers) && random.chance(50))
    inputs.default_length = 1 + random.below(random.chance(50) ? 8 : 300);
  inputs.taken = options.taken;
  inputs.lenient_non_uniform = survey.has_loose_marks && trial % 2 == 1;
  if (survey.sees_helpers && before.stage == Stage::kFragment && random.chance(40))
    inputs.helpers = inputs.active & LaneMask(random.next());
  const bool is_large = invocations_of(before) > static_cast<uint64_t>(inputs.subgroup_size);
  if (survey.shares_memory && trial % (is_large ? 6 : 3) == 2)
    run_whole_workgroup(inputs, before, options, trial % 4 == 2 ? 32 : inputs.subgroup_size);
  return inputs;
}

void run_whole_workgroup(Inputs& inputs, const Shader& before, const CompareOptions& options, int subgroup_size) {
  const uint64_t invocations = invocations_of(before);
  if (!runs_in_groups(before.stage) || invocations > kMaxInvocations) return;
  inputs.whole_workgroup = true;
  inputs.subgroup_size = allowed_size(subgroup_size, options);
  inputs.active = to_mask(first_lanes(static_cast<int>(std::min<uint64_t>(inputs.subgroup_size, invocations))));
  if (inputs.default_length == Inputs().default_length) inputs.default_length *= kMaxInvocations;
}

}  // namespace lockstep::interp
