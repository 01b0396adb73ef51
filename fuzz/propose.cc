#include "fuzz/propose.h"

#include <algorithm>

#include "fuzz/generator/generate.h"
#include "fuzz/generator/mutate.h"
#include "ir/spirv/export.h"
#include "ir/support/text.h"
#include "ir/text/text.h"
#include "passes/registry.h"

namespace lockstep::fuzz {
namespace {

// Larger shaders cost more to run than they find. Real ones may be larger, and are then only changed in place.
constexpr size_t kMaxGrownInstructions = 160;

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

bool is_portable(const Settings& settings) { return settings.mode == Mode::kCompiler; }

std::string finish(Case& input, const Settings& settings, Random& random) {
  input.mode = settings.mode;
  input.seed = random.below(1'000'000);
  input.twin.reset();
  if (settings.mode == Mode::kChecker) make_twin(input, random);
  return print_case(input);
}

void scramble_module(spirv::Words& words, Random& random) {
  constexpr size_t kHeader = 5;
  std::vector<size_t> starts;
  for (size_t at = kHeader; at < words.size() && words[at] >> 16 != 0; at += words[at] >> 16) starts.push_back(at);
  if (starts.size() < 2) return;
  const size_t index = random.below(starts.size() - 1);
  const auto first = words.begin() + static_cast<ptrdiff_t>(starts[index]);
  const spirv::Words instruction(first, first + (*first >> 16));
  uint32_t& word = first[random.below(instruction.size())];
  if (random.chance(10)) {
    words.erase(first, first + std::ssize(instruction));
  } else if (random.chance(10)) {
    words.insert(words.begin() + static_cast<ptrdiff_t>(random.pick(starts)), instruction.begin(), instruction.end());
  } else {
    const std::array values = {word + 1, word - 1, random.below(words[3]), random.below(8),
                               word ^ (1U << random.below(32))};
    word = random.pick(values);
  }
}

void scramble_text(std::string& text, Random& random) {
  const auto is_gap = [](char letter) { return letter == ' ' || letter == '\n'; };
  const auto piece = [&] {
    size_t start = random.below(text.size());
    size_t end = start + 1;
    const bool whole_word = random.chance(70);
    while (whole_word && start > 0 && !is_gap(text[start - 1])) --start;
    while (whole_word && end < text.size() && !is_gap(text[end])) ++end;
    return std::pair(start, std::min<size_t>(end + (random.chance(15) ? random.below(60) : 0), text.size()) - start);
  };
  const auto [start, length] = piece();
  const auto [other_start, other_length] = piece();
  const std::array choices = {text.substr(other_start, other_length), std::string(),
                              cat(static_cast<char>(random.next())), cat(random.next() >> random.below(64)),
                              std::string(random.pick(all_ops()).name)};
  text.replace(start, random.chance(80) ? length : 0, random.pick(choices));
}

std::string propose_bytes(const Settings& settings, std::string_view parent, Random& random) {
  const bool fresh = parent.size() < 40 || random.chance(20);
  if (settings.mode == Mode::kText) {
    std::string text =
        fresh ? print_shader(generate(random.next()), {.locations = random.chance(10)}) : std::string(parent);
    scramble_text(text, random);
    return text;
  }
  Result<spirv::Words> words = fresh ? fail("") : spirv::from_bytes(parent, "parent");
  while (!words) {
    const Shader shader = generate(random.next(), {.portable = random.chance(30)});
    words = spirv::export_module(shader, {.like_front_end = random.chance(50)});
  }
  scramble_module(*words, random);
  return spirv::to_bytes(*words);
}

}  // namespace

Case fresh_case(const Settings& settings, Random& random) {
  Case input{.mode = settings.mode, .seed = random.below(1'000'000)};
  const bool has_passes = settings.mode <= Mode::kChecker;
  const std::string_view aim = has_passes ? choose_steps(input, settings, nullptr, random) : "";
  const bool portable = is_portable(settings) || (settings.mode == Mode::kExport && random.chance(30));
  input.shader = generate(random.next(), {.pass = aim, .portable = portable});
  return input;
}

std::string propose(const Settings& settings, std::string_view parent, Random& random) {
  if (takes_bytes(settings.mode)) return propose_bytes(settings, parent, random);
  Result<Case> input = random.chance(35) ? fail("") : parse_case(parent);
  if (!input) {
    Case fresh = fresh_case(settings, random);
    return finish(fresh, settings, random);
  }
  const passes::Pass* pass = pass_of(*input, settings, random);
  std::string_view aim = pass != nullptr ? pass->name : "";
  if (settings.mode <= Mode::kChecker && (pass == nullptr || random.chance(15))) {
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
  if (takes_bytes(settings.mode)) return propose_bytes(settings, parent, random);
  Result<Case> input = parse_case(parent);
  const Result<Case> donor = parse_case(other);
  if (!input || !donor || input->shader.instruction_count() > kMaxGrownInstructions)
    return propose(settings, parent, random);
  input->shader = cross_over(input->shader, donor->shader, random);
  return finish(*input, settings, random);
}

}  // namespace lockstep::fuzz
