// Single runs against results worked out by hand, and the inputs file.
#include "ir/interp/machine/run.h"

#include <gtest/gtest.h>

#include "ir/interp/machine/inputs_file.h"
#include "tests/interp/shaders.h"

namespace lockstep {
namespace {

// Four lanes unless `inputs` says otherwise. A semicolon ends a line, in the inputs and in the result too.
std::string result_of(std::string_view body, std::string inputs = "", std::string_view stage = "compute") {
  std::ranges::replace(inputs, ';', '\n');
  const Shader shader = make_shader(body, stage);
  const Result<Inputs> parsed = parse_inputs(cat("lockstep-inputs 1\nsubgroup_size 4\n", inputs), "in", shader);
  if (!parsed) return parsed.error().message;
  RunResult result = run(shader, *parsed, {.fuel = 5000});
  result.location = {};
  std::string text = to_string(result);
  std::ranges::replace(text, '\n', ';');
  return text;
}

TEST(Run, LanesLeaveALoopAtTheirOwnIteration) {
  EXPECT_EQ(result_of("loop {; %i: i32 = phi 0, %j; %n = reduce iadd i32(1); %c = uge %i, %lane; if %c {; break; }; "
                      "%j = iadd %i, 1; }; %p = imul %i, 10; %r = iadd %p, %n; store @u, %r"),
            "u @ 0 = 4;u @ 1 = 13;u @ 2 = 22;u @ 3 = 31;");
}

TEST(Run, PhisSwapInParallel) {
  EXPECT_EQ(result_of("loop {; %p: i32 = phi 1, %q; %q: i32 = phi 2, %p; %i: i32 = phi 0, %j; %c = uge %i, %lane; "
                      "if %c {; break; }; %j = iadd %i, 1; }; store @u, %q"),
            "u @ 0 = 2;u @ 1 = 1;u @ 2 = 2;u @ 3 = 1;");
}

TEST(Run, SwitchCasesRunTogether) {
  EXPECT_EQ(
      result_of(
          "switch %lane {; case 0, 2, 3 {; %p = reduce iadd %lane; }; default {}; }; %r = phi %p, 9; store @u, %r"),
      "u @ 0 = 5;u @ 1 = 9;u @ 2-3 = 5;");
}

TEST(Run, LanesRejoinAfterEarlyReturns) {
  EXPECT_EQ(result_of("%v: i32 = call pick(%lane); %r = inclusive_scan iadd %v; store @u, %r; }; "
                      "fn pick(%n: i32) -> i32 {; %c = ult %n, 2; if %c {; return 10; }; return %n"),
            "u @ 0 = 10;u @ 1 = 20;u @ 2 = 22;u @ 3 = 25;");
}

TEST(Run, OnlyActiveLanesContribute) {
  EXPECT_EQ(result_of("%r = exclusive_scan umin %lane; store @u, %r", "subgroup_size 128;active 70,127"),
            "u @ 70 = -1 (0xffffffff);u @ 127 = 70;");
  EXPECT_EQ(result_of("%r: i32x4 = ballot true; store @u, %r.z", "subgroup_size 128;active 0,65,66"),
            "u @ 0,65-66 = 6;");
  EXPECT_EQ(result_of("%r = shuffle_xor %lane, 1; store @u, %r", "active 0-2"),
            "u @ 0 = 1;u @ 1 = 0;u @ 2 = undefined;");
  EXPECT_EQ(result_of("%r = reduce iadd cluster=8 %lane; store @u, %r"), "u @ 0-3 = undefined;");
}

TEST(Run, DemotedLanesServeTheirQuad) {
  constexpr std::string_view kRest = "; }; %r = ddy_fine %x; store @f, %r; store @buf.data[%a], 7";
  const std::string inputs = "x @ 2 = 5;x @ 3 = 0.5;a @ 1 = 1;a @ 2 = 2;a @ 3 = 3";
  EXPECT_EQ(result_of(cat("%c = ige %a, 2; if %c {; demote", kRest), inputs, "fragment"),
            "buf.data[0] = 7;buf.data[1] = 7;f @ 0 = 5.0 (0x40a00000);f @ 1 = 0.5 (0x3f000000);discarded: 2-3;");
  EXPECT_EQ(result_of(cat("%c = ige %a, 2; if %c {; discard", kRest), inputs, "fragment"),
            "buf.data[0] = 7;buf.data[1] = 7;f @ 0-1 = undefined;discarded: 2-3;");
}

TEST(Run, ABarrierOrdersSharedMemory) {
  constexpr std::string_view kRead = "%i = ixor %lane, 1; %r = load @s[%i]; store @u, %r";
  EXPECT_EQ(
      result_of(cat("store @s[%lane], %lane; barrier execution_scope=2 scope=2 pattern=0x108; ", kRead), "active 0-1"),
      "u @ 0 = 1;u @ 1 = 0;");
  EXPECT_EQ(result_of(cat("store @s[%lane], %lane; ", kRead)),
            "undefined behaviour: lane 0 races with lane 1 on s[1];");
}

TEST(Run, ABarrierOrdersOnlyTheStorageThatItNames) {
  const auto with = [](std::string_view fence) {
    return result_of(cat("store @buf.data[%lane], 7;", fence, "; barrier execution_scope=2 scope=2 pattern=0x108;",
                         "%i = ixor %lane, 1; %r = load @buf.data[%i]; store @u, %r"),
                     "active 0-1");
  };
  EXPECT_EQ(with("memory_barrier scope=1 pattern=0x48"), "buf.data[0] = 7;buf.data[1] = 7;u @ 0-1 = 7;");
  EXPECT_TRUE(with("").ends_with("lane 0 races with lane 1 on buf.data[1];"));
}

TEST(Run, AtomicsGoInLaneOrder) {
  EXPECT_EQ(result_of("%r = atomic iadd @buf.n, 2; store @u, %r", "buf.n = 10;active 1,3"),
            "buf.n = 14;u @ 1 = 10;u @ 3 = 12;");
  EXPECT_EQ(result_of("%r = atomic_cmpxchg @buf.n, 0, %lane", "active 2-3"), "buf.n = 2;");
}

TEST(Run, SaysWhyItStopped) {
  EXPECT_EQ(result_of("store @tmp[%a], 1", "a @ 2 = 4"),
            "undefined behaviour: lane 2 uses index 4 in an array of 4 in tmp;");
  EXPECT_EQ(result_of("%r = load @buf.data[%lane]", "length buf 3"),
            "undefined behaviour: lane 3 uses index 3 in an array of 3 in buf;");
  EXPECT_EQ(result_of("%r = load @buf.data[%a]", "length buf 0xffffffff;a = 0x80000000"),
            "undefined behaviour: lane 0 uses index -2147483648 in an array of 4294967295 in buf;");
  EXPECT_EQ(result_of("unreachable"), "undefined behaviour: lane 0 reaches `unreachable`;");
  EXPECT_EQ(result_of("%i = load @tmp[0]; store @tmp[%i], 1"),
            "undefined control: a branch or an index depends on an undefined value;");
  EXPECT_EQ(result_of("loop {; }; unreachable"), "never ends: a loop repeats its state every 8 iterations;");
  EXPECT_EQ(result_of("loop {; %i: i32 = phi 0, %j; %j = iadd %i, 1; }; unreachable"),
            "never ends: a loop repeats its state every 8 iterations;");
  EXPECT_EQ(result_of("loop {; %i: i32 = phi 0, %j; %j = iadd %i, 1; %c = ieq %j, 0; if %c {; break; }; }"),
            "out of fuel: still running after 5000 instructions;");
}

TEST(InputsFile, NamesValuesByPath) {
  EXPECT_EQ(result_of("store @u, %a", "a = -2 # all lanes;a @ 1,3 = 0x10\r"),
            "u @ 0 = -2 (0xfffffffe);u @ 1 = 16;u @ 2 = -2 (0xfffffffe);u @ 3 = 16;");
  EXPECT_EQ(result_of("%r = load @p.m[1].x; store @f, %r", "p.m = 1, 2, 3, 4"), "f @ 0-3 = 3.0 (0x40400000);");
  EXPECT_EQ(result_of("%r = load @buf.data[2]; store @u, %r", "@buffer.0.0+16 i8 = 1;@buffer.0.0+17 i8 = 1"),
            "u @ 0-3 = 257;");
  EXPECT_EQ(result_of("%r: i32x4 = load @img[0, 3, 4, 0, 0]; store @u, %r.y", "img[3,4] = 1, 2, 3, 4"), "u @ 0-3 = 2;");
  EXPECT_EQ(result_of("%r = load @k; store @u, %r"), "u @ 0-3 = 5;");
}

TEST(InputsFile, RoundTrips) {
  const std::string text =
      "lockstep-inputs 1\nsubgroup_size 64\nactive 0-2,40\nfill mixed\nseed 18446744073709551615\npalette f16 0.1\n"
      "texel_seed 3\ntexel_grid\nbuffers_overlap\ndefault_length 9\nlength @buffer.0.0+0 7\nbuf.data[100] = -1\n"
      "@buffer.9.9+4 f64 = 0.1\nimg[1,2,3].w = 4\nx = 0x7fc00001\nx @ 1-2 = -0.0\np.m[0].y = inf\n";
  const Shader shader = make_shader("");
  EXPECT_EQ(print_inputs(parse_inputs(text, "in", shader).value(), shader), text);
}

TEST(InputsFile, UsesAddressesWhereNamesDisagree) {
  const Shader first = parse_shader("lockstep 1\nshader fragment\ninput @one: f32\nfn main() {\n}\n").value();
  const Shader second = parse_shader("lockstep 1\nshader fragment\ninput @two: f32\nfn main() {\n}\n").value();
  const Inputs inputs = parse_inputs("lockstep-inputs 1\none = 1", "in", first).value();
  const std::string text = print_inputs(inputs, first, &second);
  EXPECT_TRUE(text.ends_with("@in+0 f32 = 1.0  # one\n")) << text;
  EXPECT_EQ(parse_inputs(text, "in", second).value().values, inputs.values);
}

TEST(InputsFile, LocatesErrors) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"bufr.n = 1", "in:3:1: 'bufr.n' names no input of the shader; did you mean 'buf'?"},
      {"buf.data = 1",
       "in:3:1: 'buf.data' names no input of the shader; 'buf' has no such part, or an array without a length needs an "
       "index"},
      {"a = 1.5", "in:3:5: '1.5' is not a value of type i32"},
      {"a =", "in:3:4: expected one value, not 0"},
      {"p.m = 1, 2", "in:3:6: expected one value or 4, not 2"},
      {"u = 1", "in:3:1: 'u' is not an input"},
      {"p.n @ 1 = 1", "in:3:1: 'p.n' is the same in all lanes, so it takes no '@'"},
      {"a @ 3-1 = 1", "in:3:5: expected lanes below 128, as in 0-2,5, not '3-1'"},
      {"active 4", "in:3: lane 4 is not in a subgroup of 4; set subgroup_size"},
      {"subgroup_size 12", "in:3:15: subgroup_size is a power of two from 4 to 128"},
      {"sed 1", "in:3:1: 'sed' is no setting, and no '=' follows it; did you mean 'seed'?"},
      {"seed", "in:3:1: seed takes 1 value"},
      {"@in+0 = 1", "in:3:1: an address is followed by its type, as in @buffer.0.1+16 f32"},
  };
  for (const auto& [line, message] : cases) EXPECT_EQ(result_of("", line), message);
  const Shader shader = make_shader("");
  EXPECT_EQ(parse_inputs("lockstep-inputs 3", "in", shader).error().message,
            "in:1:17: this is version 3 of the format, and this Lockstep reads up to 2");
  EXPECT_EQ(parse_inputs("a = 1", "in", shader).error().message,
            "in:1:1: an inputs file starts with `lockstep-inputs 1`");
  EXPECT_FALSE(parse_inputs("# nothing\n", "in", shader));
}

}  // namespace
}  // namespace lockstep
