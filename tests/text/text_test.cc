// The text form and the validator: round trips, what may be left out, and each diagnostic.
#include "ir/text/text.h"

#include <gtest/gtest.h>

#include "ir/analysis/cfg.h"
#include "ir/builder.h"
#include "ir/text/scalar.h"
#include "ir/validate/validate.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep {
namespace {

std::string reprint(std::string_view text, PrintOptions options = {}) {
  const Result<Shader> shader = parse_shader(text, "t.ssa");
  return shader ? print_shader(*shader, options) : shader.error().message;
}

std::string in_main(std::string_view body) {
  return cat("lockstep 1\ninput @x: f32\noutput @o: f32\nbuffer @b: { n: u32, d: [f32] }\ntexture @t: f32x4\n",
             "fn main() {\n%x = load @x\n%c = flt %x, 1\n", body, "\n}\n");
}

TEST(Text, EveryFieldRoundTrips) {
  const std::string text = read_text_file("tests/text/everything.ssa").value();
  EXPECT_EQ(reprint(text), text);
  EXPECT_EQ(print_shader(parse_shader(text)->clone()), text);
  const std::string located = reprint(text, {.locations = true});
  EXPECT_TRUE(located.contains("source=\"t.ssa\"") && located.contains("load @x !21:3")) << located;
  EXPECT_EQ(reprint(located, {.locations = true}), located);
}

TEST(Text, InfersTypesAndPlaces) {
  EXPECT_EQ(reprint("; note\nlockstep 1 // one\ninput @a: [f32x2, 2]\ninput @b: f16\nfn two() -> i8 { return 255 }\n"
                    "fn main() {\n\t%a = load @a[1]\n%m = fmul %a,\n %a.y\n%k = call two() }"),
            "lockstep 1\ninput @a: [f32x2, 2] location=0\ninput @b: f16 location=2\n\nfn main() {\n"
            "  %a: f32x2 = load @a[1]\n  %m: f32x2 = fmul %a, %a.yy\n  %k: i8 = call two()\n}\n\n"
            "fn two() -> i8 {\n  return -1\n}\n");
}

TEST(Text, TheManualsExampleIsValid) {
  const std::string page = read_text_file("docs/ir.md").value();
  const size_t start = page.find("lockstep 1\n");
  const Result<Shader> shader = parse_shader(page.substr(start, page.find("```", start) - start));
  EXPECT_TRUE(shader) << shader.error().message;
}

TEST(Text, ReadsOtherEncodings) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string_view("lockstep 1\r\nfn main() {}")) utf16 += {letter, '\0'};
  EXPECT_EQ(reprint(utf16), "lockstep 1\n\nfn main() {}\n");
  EXPECT_EQ(reprint("\xef\xbb\xbflockstep 1\rfn main() {}"), "lockstep 1\n\nfn main() {}\n");
}

TEST(Text, EveryHalfRoundTrips) {
  for (uint64_t bits = 0; bits <= 0xffff; ++bits) ASSERT_EQ(parse_scalar(kF16, print_scalar(kF16, bits)), bits);
}

TEST(Text, ErrorsShowThePlace) {
  EXPECT_EQ(reprint(in_main("  %y = fmull %x, %x")),
            "t.ssa:9:8: expected an instruction, found 'fmull'; did you mean 'fmul'?\n  %y = fmull %x, %x\n       ^");
  EXPECT_TRUE(reprint("lockstep 2\n$").contains("1:10: this text has format version 2"));
}

TEST(Text, RejectsBadBodies) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"%y = fadd %x, %z", "'%z' is not defined"},
      {"%x = fadd %x, %x", "defined twice"},
      {"%y = fadd %x", "takes 2 sources, not 1"},
      {"%y = fadd %x, %c", "source 2 must be a float"},
      {"%y = fadd %x, f16(1)", "source 2 must be f32, not f16"},
      {"%y: i8 = iadd 256, 1", "fits i8"},
      {"%y: f16 = mov 70000", "fits f16"},
      {"%y = mov %x.y", "no swizzle of f32"},
      {"%y = i2f 1", "has no type"},
      {"%y: i32 = bitcast -%x", "may not have abs or neg"},
      {"%y: i16 = bitcast %x", "as wide as the result"},
      {"%y = ieq ~%c, %c", "may not be inverted"},
      {"%y = iadd sat 1, 2", "may have a clamp"},
      {"store @o, -%x", "may not have abs or neg"},
      {"store @x, %x", "read-only"},
      {"store @o, %c", "the value must be f32"},
      {"%y = load @b.d", "too few indices"},
      {"%y = load @b.m", "there is no 'm'"},
      {"%y = atomic iadd @o, 1", "an atomic needs a buffer"},
      {"%y = reduce iadd %x", "iadd does not apply to f32"},
      {"%y = reduce fadd cluster=3 %x", "power of two"},
      {"%y: i32x3 = ballot %c", "must be a mask"},
      {"%y: f32x4 = tex sample @b, u=%x", "not a texture"},
      {"%y: f32x4 = tex sample @t, lod=%x", "a slot of sample"},
      {"%y: f32x4 = tex ld @t, u=%x", "must be i32"},
      {"if %c { %y = fneg %x }\nstore @o, %y", "%y does not dominate"},
      {"if %c { %y = fneg %x }\n%p = phi %x, %y", "%y does not dominate"},
      {"if %c {}\n%p = phi %x", "needs 2 sources"},
      {"%p = phi %x", "directly after a construct"},
      {"if %x {}", "must be bool"},
      {"break", "needs a label"},
      {"a: block { continue a }", "must go to a loop"},
      {"return\nstore @o, %x", "nothing may follow"},
      {"switch 1 { case 1 {} case 1 {} }", "appears twice"},
      {"call f()\n}\nfn f() {\ncall f()", "recursive"},
      {"}\nfn f() -> f32 {", "must return f32"},
      {"}\nlocal @l: [f32]\nfn f() {", "may leave out its length"},
      {"if %c {", "never closed"},
  };
  for (const auto& [body, message] : cases) {
    const Result<Shader> shader = parse_shader(in_main(body));
    ASSERT_FALSE(shader) << body;
    EXPECT_TRUE(shader.error().message.contains(message)) << shader.error().message;
  }
}

TEST(Text, LimitsNesting) {
  const auto nested = [](int depth) {
    std::string body;
    for (int i = 0; i < depth; ++i) body += "block {";
    return parse_shader(in_main(body + std::string(depth, '}')));
  };
  EXPECT_TRUE(nested(kMaxNesting));
  EXPECT_TRUE(nested(100000).error().message.contains("nest deeper"));
}

TEST(Validate, DominanceFollowsJumps) {
  for (const char* body : {"if %c { %y = fneg %x } else { return }\nstore @o, %y",
                           "loop {\n%y = fneg %x\nif %c { break } }\nstore @o, %y", "loop {}\nstore @o, %x"}) {
    EXPECT_TRUE(parse_shader(in_main(body))) << body;
  }
  EXPECT_FALSE(parse_shader(in_main("loop {\nif %c { break }\n%y = fneg %x }\nstore @o, %y")));
  const Shader endless = parse_shader(in_main("loop {}\nstore @o, %x")).value();
  const Cfg cfg(endless.entry());
  EXPECT_TRUE(cfg.is_reachable(endless.entry().body().first()));
  EXPECT_FALSE(cfg.is_reachable(endless.entry().body().last()));
}

TEST(Validate, RejectsWhatTheTextCannotSay) {
  Shader shader = parse_shader(in_main("if %c {}\n%p = phi %x, 1"), "t.ssa").value();
  Instr* phi = shader.entry().body().last()->prev();
  phi->add_incoming(phi->edge(0), phi->src(0));
  EXPECT_EQ(validate(shader).error().message, "t.ssa:10:1: phi %p in main: has 3 sources for 2 edges");
  shader.entry().erase(phi);
  EXPECT_TRUE(validate(shader));
  Builder::before(shader.entry().body().last()).mov(phi);
  EXPECT_TRUE(validate(shader).error().message.contains("was erased"));
}

TEST(Files, ReplaceWholeOrNotAtAll) {
  const std::string path = testing::TempDir() + "file";
  ASSERT_TRUE(write_file_atomically(path, "old") && write_file_atomically(path, "a\r\nb"));
  EXPECT_EQ(read_text_file(path).value(), "a\nb");
  EXPECT_EQ(write_file_atomically(path + "/x", "").error().message, path + "/x: cannot write: Not a directory");
  EXPECT_FALSE(read_file(testing::TempDir()));
}

}  // namespace
}  // namespace lockstep
