// Times each pass on a long chain and on a large phi web, at 1,000, 10,000 and 100,000 instructions.
//
// Both shapes repeat one unit that gives every pass work, so a pass that reports no progress on them is an error.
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
  %s0 = fadd %m, 1.0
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

struct Shape {
  std::string_view name;
  std::string_view opening;
  std::string_view links;
  std::string_view closing;
};

constexpr std::array kShapes = std::to_array<Shape>({
    {"chain", "", R"(
  %f$ = mov %g$
  %k$ = mov %j$
  %clamped$ = fsat %s^
  %s$ = mov %clamped$
)",
     ""},
    // One web runs through every unit and round a loop. Each of its phis has a definition and an fsat of its own.
    {"web", "loop {\n %s_: f32 = phi %s0, %s@\n", R"(
  if %c {
    %a$ = fmul %g$, %m
  }
  %f$ = phi %g$, %f^
  %k$ = phi %j$, %k^
  %s$ = phi %a$, %s^
  %clamped$ = fsat %s$
  store @s, %clamped$
)",
     "%end = ilt %k@, 0\n if %end {\n break\n }\n }\n"},
});

std::string expand(std::string_view pattern, int number, std::string_view previous, int last) {
  std::string out;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    const bool is_last = letter == '@' && i > 0 && pattern[i - 1] != ' ';
    out += letter == '$' ? cat(number) : letter == '^' ? cat(previous) : is_last ? cat(last) : cat(letter);
  }
  return out;
}

Shader make_shader(const Shape& shape, int units) {
  std::string text = cat(kPrologue, expand(shape.opening, 0, "", units));
  if (shape.opening.empty()) text += "%s_ = mov %s0\n";
  text += "%f_ = mov %f0\n %k_ = mov %k0\n";
  for (int unit = 1; unit <= units; ++unit) {
    text += expand(cat(kWork, shape.links), unit, unit == 1 ? "_" : cat(unit - 1), units);
  }
  text += expand(cat(shape.closing, "store @f, %f@\n store @k, %k@\n %last = fsat %s@\n store @s, %last\n}\n"), 0, "",
                 units);
  return parse_shader(text).value();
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
