#include "tools/bench/shapes.h"

#include <array>

#include "ir/spirv/export.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::bench {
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
struct Pattern {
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

constexpr std::array kPatterns = std::to_array<Pattern>({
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

std::string write(const Pattern& pattern, int units) {
  std::string text = cat(kPrologue, expand(pattern.opening, 0, units));
  for (int unit = 1; unit <= units; ++unit) text += expand(pattern.heads, unit, units);
  for (int unit = 1; unit <= units; ++unit) text += expand(cat(kWork, pattern.links), unit, units);
  return text + expand(cat(pattern.closing, kEpilogue), 0, units);
}

}  // namespace

std::vector<Shape> make_shapes(size_t instructions) {
  std::vector<Shape> shapes;
  for (const Pattern& pattern : kPatterns) {
    const auto size = [&](int units) { return parse_shader(write(pattern, units)).value().instruction_count(); };
    const int units = static_cast<int>(instructions / (size(2) - size(1)));
    const std::string text = write(pattern, units);
    const std::string edited = replace_all(text, expand("%j$ = iand %same$, ~%total$", units / 2, 0),
                                           expand("%j$ = inor %k^, %total$", units / 2, 0));
    shapes.push_back({pattern.name, text, parse_shader(text).value(), parse_shader(edited).value()});
    shapes.back().module = spirv::export_module(shapes.back().shader).value();
  }
  return shapes;
}

}  // namespace lockstep::bench
