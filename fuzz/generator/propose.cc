#include "fuzz/generator/propose.h"

#include <algorithm>

#include "fuzz/generator/damage.h"
#include "fuzz/generator/generate.h"
#include "fuzz/generator/mutate.h"
#include "fuzz/generator/propose_program.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Larger shaders cost more to run than they find. Real ones may be larger, and are then only changed in place.
constexpr size_t kMaxGrownInstructions = 100;

Target random_target(Random& random) {
  constexpr auto kPresets = std::to_array<std::string_view>({"generic", "generic", "dg2", "xe2", "xe2"});
  Target target = parse_target(random.pick(kPresets)).value();
  if (random.chance(50)) return target;
  for (bool Target::* flag : {&Target::has_mbcnt, &Target::wide_cube_coordinates, &Target::pack_samples,
                              &Target::pack_gathers, &Target::mlod_in_ai, &Target::keep_mlod_slot,
                              &Target::has_sample_mlod, &Target::has_ld_l, &Target::driver_allows_ld_l}) {
    if (random.chance(35)) target.*flag = !(target.*flag);
  }
  target.ballot_bits = 32 << random.below(2);
  target.ballot_components = 1 << random.below(3);
  target.max_subgroup_size =
      std::min(kMaxLanes, target.ballot_bits * target.ballot_components) >> (random.chance(75) ? 0 : random.below(4));
  return target;
}

passes::Step random_step(const passes::Pass& pass, Random& random) {
  passes::Step step(pass);
  for (size_t i = 0; i < pass.options.size(); ++i) {
    if (random.chance(pass.options[i].overrides_target() ? 10 : 50))
      step.settings[i] = random.pick(pass.options[i].values);
  }
  return step;
}

// Chooses the steps and the target, and returns the pass to aim at.
std::string_view choose_steps(Case& input, const Settings& settings, const passes::Pass* first, Random& random) {
  const bool several = settings.mode == Mode::kPipelines || (settings.passes.size() > 1 && random.chance(12));
  if (first == nullptr) first = random.pick(settings.passes);
  std::vector<std::string> steps = {to_string(random_step(*first, random))};
  for (uint32_t more = several ? 1 + random.below(6) : 0; more > 0; --more) {
    steps.insert(steps.begin() + random.below(steps.size() + 1),
                 to_string(random_step(*random.pick(settings.passes), random)));
  }
  input.passes = join(steps, ",");
  input.target = random_target(random);
  return first->name;
}

// One of the case's passes that is under test, or null.
const passes::Pass* pass_of(const Case& input, const Settings& settings, Random& random) {
  const Result<std::vector<passes::Step>> steps = passes::parse_steps(input.passes);
  const passes::Pass* pass = steps && !steps->empty() ? random.pick(*steps).pass : nullptr;
  return std::ranges::count(settings.passes, pass) != 0 ? pass : nullptr;
}

// What a pass makes of the shader, with a flaw; or the shader itself with a flaw; or, rarely, with none.
void make_twin(Case& input, Random& random) {
  input.shader = parse_shader(print_shader(input.shader)).value();  // Names the values, so that the two share names.
  Shader twin = input.shader.clone();
  const Result<std::vector<passes::Step>> steps = passes::parse_steps(input.passes);
  if (steps && random.chance(50)) {
    for (const passes::Step& step : *steps) passes::run_pass(twin, passes::Step(*step.pass), input.target);
  }
  for (uint32_t flaws = random.chance(4) ? 0 : random.chance(85) ? 1 : 2; flaws > 0; --flaws)
    twin = tweak(twin, random);
  if (random.chance(15)) std::swap(twin, input.shader);
  input.twin = std::move(twin);
}

bool is_portable(const Settings& settings) { return is_outside(settings.mode); }

std::string finish(Case& input, const Settings& settings, Random& random) {
  input.mode = settings.mode;
  input.seed = random.below(1'000'000);
  input.twin.reset();
  vary_flags(input, settings, random);
  if (settings.mode == Mode::kChecker) make_twin(input, random);
  return print_case(input);
}

}  // namespace

Case fresh_case(const Settings& settings, Random& random) {
  Case input{.mode = settings.mode, .seed = random.below(1'000'000)};
  if (is_outside(settings.mode) && propose_program(input, false, settings, random)) return input;
  const bool has_passes = takes_passes(settings.mode);
  const std::string_view aim = has_passes ? choose_steps(input, settings, nullptr, random) : "";
  const bool portable = is_portable(settings) || (settings.mode == Mode::kExport && random.chance(30)) ||
                        (settings.mode == Mode::kMutants && random.chance(45));
  input.shader = generate(random.next(), {.pass = aim, .portable = portable});
  return input;
}

std::string propose(const Settings& settings, std::string_view parent, Random& random) {
  if (takes_bytes(settings.mode)) return propose_bytes(settings.mode, parent, random);
  Result<Case> input = random.chance(35) ? fail("") : parse_case(parent);
  if (!input || (input->program && !is_outside(settings.mode))) {
    Case fresh = fresh_case(settings, random);
    return finish(fresh, settings, random);
  }
  if (propose_program(*input, true, settings, random)) return finish(*input, settings, random);
  const passes::Pass* pass = pass_of(*input, settings, random);
  std::string_view aim = pass != nullptr ? pass->name : "";
  if (takes_passes(settings.mode) && (pass == nullptr || random.chance(15))) {
    aim = choose_steps(*input, settings, random.chance(70) ? pass : nullptr, random);
  }
  const size_t limit = std::max(kMaxGrownInstructions, input->shader.instruction_count());
  do {
    Shader mutant = mutate(input->shader, random, aim, is_portable(settings));
    if (mutant.instruction_count() <= limit) input->shader = std::move(mutant);
  } while (random.chance(45));
  return finish(*input, settings, random);
}

std::string propose_crossing(const Settings& settings, std::string_view parent, std::string_view other,
                             Random& random) {
  if (takes_bytes(settings.mode)) return propose_bytes(settings.mode, parent, random);
  Result<Case> input = parse_case(parent);
  const Result<Case> donor = parse_case(other);
  if (!input || !donor || input->program || donor->program || input->shader.instruction_count() > kMaxGrownInstructions)
    return propose(settings, parent, random);
  input->shader = cross_over(input->shader, donor->shader, random);
  return finish(*input, settings, random);
}

}  // namespace lockstep::fuzz
