// Times each pass on a long chain and on two large phi webs, at 1,000, 10,000 and 100,000 instructions.
//
// All shapes repeat one unit that gives every pass work, so a pass that reports no progress on them is an error.
// A small shader is still in the cache after it is cloned and a large one is not, so each is also timed from cold.
#include <benchmark/benchmark.h>

#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/text.h"
#include "ir/text/text.h"
#include "passes/registry.h"

namespace lockstep::passes {
namespace {

constexpr std::string_view kPrologue = R"(lockstep 1
input @m: f32 mediump
input @i: i32
uniform @u: i32
texture @cubes: f32x4 dim=cube arrayed
output @f: f32
output @k: i32
output @s: f32
fn square(%a: f32) -> f32 {
  %r = fmul %a, %a
  return %r
}
fn main() {
  %m = load @m
  %u = load @u
  %f0 = load @m
  %k0 = load @i
  %c = ilt %k0, 0
)";

constexpr std::string_view kEpilogue = R"(
  store @f, %f#
  store @k, %k#
  %last = fsat %s#
  store @s, %last
}
)";

// In a unit, `$` stands for its number and `^` for that of the one before. %f$, %k$ and %s$ lead to the outputs.
constexpr std::string_view kWork = R"(
  %neg$ = fneg %f^
  %copy$ = mov %neg$
  %two$ = fadd 1.0, 1.0
  %product$ = fmul %copy$, %two$
  %again$ = fmul %copy$, %two$
  %sum$ = fadd %product$, %again$
  %half$ = f2fmp %sum$
  %back$ = f2f32 %half$
  %called$ = call square(%back$)
  %texel$: f32x4 = tex sample_l @cubes, lod=%m, u=%called$, ai=%m
  %g$ = fmul mediump %texel$.x, %m
  %total$ = reduce iadd %u
  %not$ = inot %k^
  %same$ = iadd %not$, 0
  %j$ = iand %same$, ~%total$
  %unused$ = imul %j$, %j$
)";

// `heads` and `links` stand once for each unit, and `#` is the number of the last.
struct Shape {
  std::string_view name;
  std::string_view opening;
  std::string_view heads;
  std::string_view links;
  std::string_view closing;
};

constexpr std::string_view kLoopEnd = R"(
  %end = ilt %k#, 0
  if %end {
    break
  }
  }
)";

constexpr std::array kShapes = std::to_array<Shape>({
    {.name = "chain", .opening = "%s0 = fadd %m, 1.0\n", .links = R"(
  %f$ = mov %g$
  %k$ = mov %j$
  %clamped$ = fsat %s^
  %s$ = mov %clamped$
)"},
    // One web runs through every unit and round a loop. Each of its phis has a definition and an fsat of its own.
    {.name = "deep_web",
     .opening = "loop {\n %s0: f32 = phi 0.0, %s#\n",
     .links = R"(
  if %c {
    %a$ = fmul %g$, %m
  }
  %f$ = phi %g$, %f^
  %k$ = phi %j$, %k^
  %s$ = phi %a$, %s^
  %clamped$ = fsat %s$
  store @s, %clamped$
)",
     .closing = kLoopEnd},
    // All the phis stand at the start of one loop, and each iteration passes their values on by one.
    {.name = "wide_web",
     .opening = "%a = fadd %m, 1.0\n loop {\n %s0: f32 = phi %a, %s#\n",
     .heads = "%s$: f32 = phi 0.0, %s^\n",
     .links = R"(
  %f$ = mov %g$
  %k$ = mov %j$
  %clamped$ = fsat highp %s$
  store @s, %clamped$
)",
     .closing = kLoopEnd},
});

std::string expand(std::string_view pattern, int unit, int last) {
  std::string out;
  for (const char letter : pattern) {
    out += letter == '$' ? cat(unit) : letter == '^' ? cat(unit - 1) : letter == '#' ? cat(last) : cat(letter);
  }
  return out;
}

Shader make_shader(const Shape& shape, int units) {
  std::string text = cat(kPrologue, expand(shape.opening, 0, units));
  for (int unit = 1; unit <= units; ++unit) text += expand(shape.heads, unit, units);
  for (int unit = 1; unit <= units; ++unit) text += expand(cat(kWork, shape.links), unit, units);
  return parse_shader(text + expand(cat(shape.closing, kEpilogue), 0, units)).value();
}

const Shader& shader_of(const Shape& shape, int instructions) {
  static std::map<std::pair<const Shape*, int>, Shader> made;
  if (!made.contains({&shape, instructions})) {
    const size_t unit = make_shader(shape, 2).instruction_count() - make_shader(shape, 1).instruction_count();
    made.emplace(std::pair(&shape, instructions), make_shader(shape, static_cast<int>(instructions / unit)));
  }
  return made.at({&shape, instructions});
}

// Fills the caches with something else.
void evict_caches() {
  static std::vector<char> other(size_t{64} << 20);
  for (size_t i = 0; i < other.size(); i += 64) ++other[i];
  benchmark::DoNotOptimize(other.data());
}

void time_pass(benchmark::State& state, const Pass* pass, const Shape* shape) {
  const Shader& original = shader_of(*shape, static_cast<int>(state.range(0)));
  const Target target = parse_target("xe2").value();
  Shader shader;
  while (state.KeepRunning()) {
    state.PauseTiming();
    shader = original.clone();
    if (state.range(1) != 0) evict_caches();
    state.ResumeTiming();
    if (!run_pass(shader, *pass, target)) state.SkipWithError("the pass found nothing to do");
  }
  using benchmark::Counter;
  state.counters["per_instruction"] =
      Counter(static_cast<double>(original.instruction_count()), Counter::kIsIterationInvariantRate | Counter::kInvert);
}

}  // namespace
}  // namespace lockstep::passes

int main(int argc, char** argv) {
  using namespace lockstep::passes;
  for (const Pass& pass : all_passes()) {
    for (const Shape& shape : kShapes) {
      benchmark::RegisterBenchmark(lockstep::cat(pass.name, "/", shape.name), time_pass, &pass, &shape)
          ->ArgNames({"size", "cold"})
          ->ArgsProduct({{1000, 10000, 100000}, {0, 1}})
          ->Iterations(5)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
