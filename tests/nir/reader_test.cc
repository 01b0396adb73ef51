// The text of prints and logs: what is read, what is refused, and that no damage does worse than an error.
#include <gtest/gtest.h>

#include "ir/nir/glsl_type.h"
#include "ir/nir/import.h"
#include "ir/nir/log.h"
#include "ir/text/text.h"
#include "support/files.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

Result<Shader> read(std::string_view text) {
  return parse_print(text, "x.nir")
      .and_then([](const Print& print) { return import_prints({&print, 1}); })
      .transform([](std::vector<Imported> all) { return std::move(all[0].shader); });
}

std::string with_body(std::string_view body) {
  return cat("shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nsome_new_line: true\n",
             "decl_function main () (entrypoint)\nimpl main {\n32 %0 = load_const (0x00000001)\n", body, "\n}\n");
}

std::vector<Step> steps_of(const std::string& log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  size_t next = 0;
  LogReader reader([&] { return next < lines.size() ? std::optional(lines[next++]) : std::nullopt; });
  std::vector<Step> steps;
  while (std::optional<Step> step = reader.next()) steps.push_back(std::move(*step));
  return steps;
}

std::string print_of(std::string_view stage, int hash) {
  return cat("shader: MESA_SHADER_", stage, "\nsource_blake3: {", hex(hash, 8),
             ", 0x0}\ndecl_function main (0 params)\n\nimpl main {\n}\n\n");
}

TEST(NirText, TypesAreReadFromTheirNames) {
  EXPECT_EQ(GlslType::parse("mat2x3x16a0BRM[4][]").key(), "f32x3[4][0][2]");
  EXPECT_EQ(GlslType::parse("u16vec8").key(), "i16x8");
  EXPECT_EQ(GlslType::parse("vec4x0a4B").key(), GlslType::parse("vec4").key());
  for (const char* name : {"material", "image_data", "uvector", "Light#2", "textureInfo"})
    EXPECT_EQ(GlslType::parse(name).base, GlslType::Base::kStruct) << name;
  const GlslType image = GlslType::parse("u64image2DMSArray");
  EXPECT_TRUE(image.base == GlslType::Base::kImage && image.scalar == kI64 && image.arrayed && image.multisampled);
}

TEST(NirText, AValuesNameIsNoSwizzle) {
  const Result<Shader> shader = read(with_body(R"(32x2 %1.y = load_const (0x00000005, 0x00000007) = (5, 7)
// 0x4c shader.comp:3:1
32 %2.sum = iadd %1.y (0x5, 0x7).x, %0 (0x1)
loop  // don't unroll {
@store_shared (%2.sum, %0 (0x1)) (base=3, wrmask=x, align_mul=4, align_offset=0)
break
})"));
  ASSERT_TRUE(shader) << shader.error().message;
  EXPECT_TRUE(print_shader(*shader).contains("store @shared[4], 6")) << print_shader(*shader);
}

TEST(NirText, WhatIsNotKnownIsRefusedByName) {
  for (const auto& [line, name] : {std::pair("32 %1 = ifrob %0", "opcode ifrob at x.nir:7"),
                                   {"32 %1 = @load_frob", "intrinsic load_frob"},
                                   {"32 %1 = iadd %0, %0 // frob", "'frob' on iadd"},
                                   {"32 %1 = @load_shared (%0) (base=0, frob=1)", "'frob' on load_shared"},
                                   {"goto b3", "goto"}}) {
    const Result<Shader> shader = read(with_body(line));
    ASSERT_FALSE(shader) << line;
    EXPECT_TRUE(shader.error().unsupported && shader.error().message.contains(name)) << shader.error().message;
  }
}

TEST(NirText, AFaultNamesItsLine) {
  for (const auto& [line, message] :
       {std::pair("32 %1 = iadd %0, %9", "x.nir:7: %9 is not defined"),
        {"32 %1 = mov %0.y", "%0 has no component y"},
        {"24 %1 = undefined", "x.nir:7: no value has that width"},
        {"16 %1 = iadd %0, %0", "x.nir:7: iadd"},
        {"decl_var ubo INTERP_MODE_NONE none uint a (~0, 0, 0)\n32 %1 = deref_var &a (ubo uint)",
         "'a' of a function has the mode ubo"},
        {"break", "a break outside a loop"},
        {"if %0 {", "cut short"}}) {
    const Result<Shader> shader = read(with_body(line));
    ASSERT_FALSE(shader) << line;
    EXPECT_TRUE(!shader.error().unsupported && shader.error().message.contains(message)) << shader.error().message;
  }
}

TEST(NirText, ADamagedDeclarationIsNoUnknownLineOfTheHeader) {
  for (const char* start : {"decl_var\u00a0", "\033[1mdecl_var "}) {
    const Result<Shader> shader = read(
        replace_all(with_body(""), "some_new_line: true", cat(start, "ssbo INTERP_MODE_NONE none In src (~0, 0, 0)")));
    ASSERT_FALSE(shader);
    EXPECT_TRUE(shader.error().message.starts_with("x.nir:3: this declaration is damaged")) << shader.error().message;
  }
}

TEST(NirLog, FollowsEachShaderAndNamesThePassThatPrinted) {
  const std::vector<Step> steps = steps_of(cat(
      "spirv_to_nir\n", print_of("COMPUTE", 1), "the test says hello\nspirv_to_nir\n", print_of("COMPUTE", 2),
      "nir_idle\nskipping nir_other\nnir_opt_dce\n", print_of("COMPUTE", 1), "outer\ninner\n", print_of("COMPUTE", 2),
      "outer (finished)\n", print_of("COMPUTE", 2), print_of("COMPUTE", 2), "spirv_to_nir\n", print_of("COMPUTE", 1)));
  std::vector<std::string> names;
  for (const Step& step : steps)
    names.push_back(
        cat(step.shader, ' ', step.number, ' ', step.pass, ' ', step.before->first_line, int{step.may_be_linked}));
  EXPECT_EQ(names,
            (std::vector<std::string>{"compute-00000001 1 nir_opt_dce 20", "compute-00000002 1 inner 110",
                                      "compute-00000002 2 outer 300", "compute-00000002 3 an_enclosing_pass 380"}));
}

TEST(NirLog, AStepAfterAnotherStageMayHaveBeenLinked) {
  const std::vector<Step> steps =
      steps_of(cat("first\n", print_of("VERTEX", 1), "a\n", print_of("VERTEX", 1), "first\n", print_of("FRAGMENT", 2),
                   "b\n", print_of("VERTEX", 1), "c\n", print_of("VERTEX", 1), "first\n", print_of("VERTEX", 1)));
  ASSERT_EQ(steps.size(), 4);
  EXPECT_FALSE(steps[0].has_neighbour);
  EXPECT_TRUE(steps[1].may_be_linked);
  EXPECT_TRUE(steps[2].has_neighbour && !steps[2].may_be_linked && !steps[2].may_start_anew);
  EXPECT_TRUE(steps[3].may_start_anew);
}

TEST(NirLog, AStageThatIsPrintedAloneMayBeLinkedOnceItIsPrepared) {
  for (const std::string_view stage : {"FRAGMENT", "COMPUTE"}) {
    const std::string print = print_of(stage, 1);
    std::string linked;
    for (const Step& step : steps_of(cat("first\n", print, "a\n", print, "nir_lower_io_to_scalar_early\nb\n", print,
                                         "c\n", print, "first\n", print, "a\n", print)))
      append(linked, int{step.may_be_linked});
    EXPECT_EQ(linked, stage == "FRAGMENT" ? "01100" : "00000");
  }
}

// Takes a word from elsewhere in the print, drops a line, or cuts one short.
std::string damaged(const std::string& text, Random& random) {
  const auto word_at = [&] {
    const size_t start = text.find_first_of(" (", random.below(text.size() - 1)) + 1;
    return std::pair(start, std::min(text.find_first_of(" ,)\n", start), text.size()) - start);
  };
  const auto [start, size] = word_at();
  const auto [other, other_size] = word_at();
  const size_t way = random.below(8);
  const size_t from = way == 0 ? text.rfind('\n', start) + 1 : start;
  return std::string(text).replace(from, way < 2 ? text.find('\n', start) - from : size,
                                   way < 2 ? "" : text.substr(other, other_size));
}

TEST(NirText, EachPrintSurvivesOurTextAndDamageGivesAnError) {
  Random random(1);
  size_t errors = 0;
  for (const char* log : {"radv_sum", "radv_flip", "fsat_phi_cache"}) {
    for (const Step& step : steps_of(read_text_file(cat("corpus/nir/", log, ".log")).value())) {
      const std::string text = print_shader(read(step.after->lines).value());
      EXPECT_EQ(print_shader(parse_shader(text, "x.nir").value()), text);
      for (int i = 0; i < 60; ++i) {
        const Result<Shader> shader = read(damaged(step.after->lines, random));
        errors += shader ? 0 : 1;
        EXPECT_TRUE(shader || shader.error().message.contains("x.nir")) << shader.error().message;
      }
    }
  }
  EXPECT_GT(errors, 1000);
}

}  // namespace
}  // namespace lockstep::nir
