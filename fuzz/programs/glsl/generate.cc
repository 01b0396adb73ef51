#include "fuzz/programs/glsl/generate.h"

#include <algorithm>
#include <array>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

struct Feature {
  Statement statement;
  uint32_t presence;  // The percentage of styles that have it.
  uint32_t weight;
};

constexpr auto kFeatures = std::to_array<Feature>({
    {write_assignment, 100, 8},
    {write_declaration, 60, 3},
    {write_observation, 35, 3},
    {write_rotation, 30, 2},
    {write_live_range, 25, 3},
    {write_copy, 25, 3},
    {write_branch, 60, 4},
    {write_switch, 25, 2},
    {write_jump, 45, 3},
    {write_loop, 70, 5},
    {write_loops, 35, 3},
    {write_call, 30, 4},
    {write_effect, 12, 2},
});

// Each is enabled if the text has one of its words.
constexpr auto kExtensions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"EXT_control_flow_attributes", "unroll]]"},
    {"EXT_shader_explicit_arithmetic_types", "_t 8vec 16vec 64vec Uint2x32 hf 0l 1l 2l 3l 4l 5l 6l 7l 8l 9l fl ul"},
    {"EXT_nonuniform_qualifier", "nonuniformEXT"},
    {"EXT_demote_to_helper_invocation", "demote"},
    {"EXT_maximal_reconvergence", "maximally"},
    {"KHR_shader_subgroup_basic", "subgroup"},
    {"KHR_shader_subgroup_vote", "subgroupA"},
    {"KHR_shader_subgroup_arithmetic", "subgroup"},
    {"KHR_shader_subgroup_ballot", "subgroupB"},
    {"KHR_shader_subgroup_shuffle", "subgroupShuffle"},
    {"KHR_shader_subgroup_clustered", "subgroupClustered"},
    {"KHR_shader_subgroup_quad", "subgroupQuad"},
});

// 0 in all but `presence` percent of the styles, and otherwise up to `most`.
uint32_t now_and_then(Random& random, uint32_t presence, uint32_t most) {
  return random.chance(presence) ? 1 + random.below(most) : 0;
}

// Much control flow over a few integers, so that each variable is written and read on many paths.
void tangle(Style& style, Random& random) {
  style.is_tangled = true;
  style.statements = {write_assignment};
  for (const Statement statement : {write_assignment, write_live_range, write_branch, write_jump, write_loop})
    style.statements.insert(style.statements.end(), 1 + random.below(4), statement);
  for (const Statement statement : {write_switch, write_rotation, write_observation, write_call})
    style.statements.insert(style.statements.end(), now_and_then(random, 30, 2), statement);
  style.scalars = {kInt};
  style.depth = 1;
  style.constants = 20 + random.below(50);
  style.inputs = 10 + random.below(80);
  style.vectors = style.aggregates = style.extremes = style.builtins = style.descriptors = 0;
}

Style choose_style(Random& random, bool for_device) {
  Style style{.for_device = for_device};
  if (random.chance(for_device ? 25 : 15)) style.stage = Stage::kFragment;
  if (!for_device && random.chance(12))
    style.stage = static_cast<Stage>(random.below(static_cast<uint32_t>(Stage::kCallable) + 1));
  for (const Feature& feature : kFeatures)
    style.statements.insert(style.statements.end(), now_and_then(random, feature.presence, feature.weight),
                            feature.statement);
  style.scalars.assign(1 + random.below(6), kInt);
  const auto add = [&](Value type, uint32_t presence, uint32_t most) {
    style.scalars.insert(style.scalars.end(), now_and_then(random, presence, most), type);
  };
  add(kUint, 50, 6);
  add(kFloat, 40, 8);
  add(kBoolean, 30, 2);
  for (const Value type : {Value{kI8}, {kI8, true}, {kI16}, {kI16, true}, {kI64}, {kI64, true}, {kF16}, {kF64}})
    add(type, for_device ? 10 : 4, 8);
  style.depth = 1 + static_cast<int>(random.below(random.chance(70) ? 2 : 3));
  style.vectors = now_and_then(random, 40, 70);
  style.aggregates = now_and_then(random, 40, 70);
  style.constants = 10 + random.below(35);
  style.extremes = now_and_then(random, 70, 70);
  style.inputs = now_and_then(random, 65, 45);
  style.divergent = now_and_then(random, for_device ? 85 : 40, 100);
  style.builtins = now_and_then(random, 50, 60);
  style.odd_loops = now_and_then(random, 85, 60);
  style.qualifiers = now_and_then(random, 30, 80);
  style.descriptors = for_device ? 0 : now_and_then(random, 8, 15);
  // Which fragments share a subgroup is the driver's secret.
  style.subgroups = style.stage == Stage::kCompute ? now_and_then(random, for_device ? 25 : 6, 30) : 0;
  style.lanes = style.subgroups != 0 ? 32
                : for_device         ? random.pick(std::array{1U, 4U, 8U, 16U, 20U})
                                     : 1U << random.below(3);
  if (random.chance(15)) tangle(style, random);
  return style;
}

std::string preamble(const Style& style, std::string_view text) {
  std::string lines = "#version 460\n";
  const auto require = [&](std::string_view name) { append(lines, "#extension GL_", name, " : require\n"); };
  for (const auto& [name, words] : kExtensions) {
    if (std::ranges::any_of(split(words, ' '), [&](std::string_view word) { return text.contains(word); }))
      require(name);
  }
  for (const Value type : text.contains("subgroup") ? style.scalars : std::vector<Value>()) {
    const std::string name = cat("EXT_shader_subgroup_extended_types_", type.type.is_float() ? "float" : "int",
                                 static_cast<int>(type.type.bits));
    if (type.type.bits != 32 && type.type != kBool && type.type != kF64 && !lines.contains(name)) require(name);
  }
  if (style.stage >= Stage::kTask) require(is_ray_tracing(style.stage) ? "EXT_ray_tracing" : "EXT_mesh_shader");
  return lines;
}

}  // namespace

Program generate(uint64_t seed, bool for_device) {
  Random random(seed);
  const Style style = choose_style(random, for_device);
  Writer w(style, random);
  w.declare_interface();
  const size_t own = w.scope.size();
  for (uint32_t count = now_and_then(random, 20, 2); count > 0; --count) {
    const Data data = w.data_type();
    const Variable global{w.new_name(data), data};
    const std::string value = w.expression(data);
    append(w.declarations, spell(data), ' ', global.name, " = ", value, ";\n");
    w.scope.push_back(global);
  }
  if (style.has(write_call)) {
    for (uint32_t count = 1 + random.below(2); count > 0; --count) define_function(w);
  }
  w.budget = static_cast<int>(style.is_tangled ? 6 + random.below(12) : 2 + random.below(random.chance(75) ? 6 : 14));
  w.block(style.subgroups != 0 && random.chance(80) ? "void main() [[maximally_reconverges]]" : "void main()", [&] {
    w.begin_main();
    for (uint32_t count = (style.is_tangled ? 2 : 1) + random.below(3); count > 0; --count) write_declaration(w);
    const bool has_loops = style.has(write_loop) || style.has(write_loops);
    for (uint32_t count = now_and_then(random, has_loops && !style.is_tangled ? 55 : 10, 2); count > 0; --count)
      write_array(w);
    w.statements(w.budget);
    w.observe_from(own);
    w.end_main();
  });
  const std::string text = w.declarations + w.code;
  return {style.stage, preamble(style, text) + text};
}

}  // namespace lockstep::fuzz::glsl
