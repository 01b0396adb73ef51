// SPIR-V in and out: that what is imported means what the specification says, and that export loses none of it.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <map>

#include "fuzz/generator/generate.h"
#include "ir/interp/compare/compare.h"
#include "ir/interp/machine/run.h"
#include "ir/io/io.h"
#include "ir/spirv/export.h"
#include "ir/spirv/glsl.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "smt/check.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr std::string_view kExtensions = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_integer_dot_product : require
)";

constexpr std::string_view kModule = R"(; Version: 1.4
OpCapability Shader
; capabilities
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
; interface
; entries
OpExecutionMode %main OriginUpperLeft
; modes
OpDecorate %in Location 0
OpDecorate %out Location 0
; decorations
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%pair = OpTypeVector %float 2
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%one = OpConstant %float 1
%in_pointer = OpTypePointer Input %pair
%out_pointer = OpTypePointer Output %float
%in = OpVariable %in_pointer Input
%out = OpVariable %out_pointer Output
; functions
%main = OpFunction %void None %signature
%start = OpLabel
; variables
%both_inputs = OpLoad %pair %in
%x = OpCompositeExtract %float %both_inputs 0
%y = OpCompositeExtract %float %both_inputs 1
; body
OpStore %out %r
OpReturn
OpFunctionEnd
)";

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

// Puts each section of `text` at the line of kModule that has its name.
Words module_with(std::string_view text) {
  std::map<std::string_view, std::string> sections;
  std::string_view section;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("; ")) section = line;
    sections[section] += cat(line, '\n');
  }
  std::string whole;
  for (const std::string_view line : split(kModule, '\n')) whole += cat(line, '\n', sections[line]);
  return must(assemble(whole, "case"));
}

Words compile(std::string_view form, std::string_view text) {
  if (form == "asm") return module_with(text);
  const std::string_view preamble =
      form == "comp" ? "layout(local_size_x = 1) in; layout(binding = 0) buffer Io { uint n, r; float x, y, f; } io;\n"
                     : "layout(location = 0) in vec4 at; layout(location = 0) out vec4 color;\n"
                       "layout(binding = 0) uniform sampler2D map;\n";
  return must(
      compile_glsl(cat(kExtensions, preamble, text), form == "comp" ? Stage::kCompute : Stage::kFragment, "case"));
}

Shader through_spirv(const Shader& shader, bool like_front_end = false) {
  const Words words = must(export_module(shader, {like_front_end}));
  must(validate_module(words, "the export", Rules::kVulkan));
  return must(import_module(words));
}

std::string verdict(const Shader& before, const Shader& after) {
  const smt::CheckResult result = must(smt::check(before, after, {.timeout_seconds = 120}));
  return result.vacuous ? "vacuous" : std::string(to_string(result.verdict));
}

size_t count(const Shader& shader, Op op) { return std::ranges::count(shader.entry().instructions(), op, &Instr::op); }

// One side of a text with <<BEFORE|||AFTER>> in it. A shift is written with a blank after it.
std::string side_of(std::string_view text, bool after) {
  std::string side;
  for (size_t middle = text.find("|||"); middle != std::string_view::npos; middle = text.find("|||")) {
    size_t open = text.rfind("<<", middle);
    while (text[open + 2] == ' ') open = text.rfind("<<", open - 1);
    const size_t close = text.find(">>", middle);
    side += cat(text.substr(0, open),
                after ? text.substr(middle + 3, close - middle - 3) : text.substr(open + 2, middle - open - 2));
    text.remove_prefix(close + 2);
  }
  return cat(side, text);
}

void check_case(std::string_view head, std::string_view text) {
  SCOPED_TRACE(head);
  const std::string_view wanted = split(head, ' ')[1];
  const std::string_view form = split(split(head, ' ')[2], ':')[0];
  const Result<Shader> before = import_module(compile(form, side_of(text, false)));
  if (wanted == "unsupported") {
    ASSERT_TRUE(!before && before.error().unsupported) << error_of(before);
    EXPECT_TRUE(before.error().message.contains(head.substr(head.find(": ") + 2))) << error_of(before);
    return;
  }
  ASSERT_TRUE(before) << error_of(before);
  const Shader after = must(import_module(compile(form, side_of(text, true))));
  // Whatever tells the two apart must survive being exported too.
  for (const std::string& found : {verdict(*before, after), verdict(through_spirv(*before), through_spirv(after))}) {
    EXPECT_EQ(wanted == "unproved" && found != "proved" && found != "vacuous" ? "unproved" : found, wanted);
  }
}

TEST(Import, PairsGetTheirVerdicts) {
  const std::string file = must(read_text_file("tests/spirv/pairs.txt"));
  int cases = 0;
  for (size_t at = file.find("\n== "); at != std::string::npos; ++cases) {
    const size_t body = file.find('\n', at + 1);
    const size_t next = file.find("\n== ", body);
    check_case(file.substr(at + 1, body - at - 1), file.substr(body + 1, next - body));
    at = next;
  }
  EXPECT_GT(cases, 30);
}

void expect_equal_halves(const Shader& shader) {
  const RunResult result = run(shader, {.active = 1});
  ASSERT_EQ(result.writes.size(), 8U) << to_string(result);
  for (size_t i = 0; i < 4; ++i) {
    const double got = to_double(result.writes[i].value.bits, 64);
    const double wanted = to_double(result.writes[i + 4].value.bits, 64);
    EXPECT_FALSE(result.writes[i].undefined);
    EXPECT_NEAR(got, wanted, std::abs(wanted) < 1000 ? 1e-5 * std::max(std::abs(wanted), 1.0) : 0) << "component " << i;
  }
}

TEST(Import, ExpansionsAgreeWithGlslangsConstantFolder) {
  constexpr std::string_view kValues = R"(
#define VALUES(Q) Q float s = 0.375, t = 2.5; Q vec3 a = vec3(1.5, -2, 0.25), b = vec3(-0.5, 3, 4); \
  Q int i = -7, j = 5; Q uint u = 0x80000134u, v = 7u; Q mat3 m = mat3(2, 1, 0, -1, 3, 2, 0.5, 0, 4); \
  Q mat3x2 w = mat3x2(1, 2, 3, 5, 7, -1); Q mat4 q = mat4(2, 1, 0, 3, -1, 3, 2, 0, 1, 0, 4, 1, 0, 2, 1, 5);
VALUES(const)
layout(binding = 0) buffer Results { dvec4 got; dvec4 wanted; };
)";
  const std::string file = must(read_text_file("tests/spirv/expressions.txt"));
  int lines = 0;
  for (const std::string_view line : split(file, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    SCOPED_TRACE(line);
    const size_t arrow = line.find("=>");
    const std::string source = cat(kExtensions, kValues, "const dvec4 kWanted = dvec4(",
                                   line.substr(arrow == std::string_view::npos ? 0 : arrow + 2),
                                   ");\nvoid main() { VALUES(highp) float r; int n; uint k; got = dvec4(",
                                   line.substr(0, arrow), "); wanted = kWanted; }");
    const Shader shader = must(import_module(must(compile_glsl(source, Stage::kCompute, std::string(line)))));
    expect_equal_halves(shader);
    expect_equal_halves(through_spirv(shader));
    ++lines;
  }
  EXPECT_GT(lines, 40);
}

TEST(Import, FindsSaturatesAndKeepsLinesAndNames) {
  const Shader shader = must(import_module(compile("frag", R"(
#line 7
    float limit(float x, float high) { return clamp(x, 0.0, high); }
    void main() {
      float product = at.x * at.y;
      color = vec4(limit(product, 1.0), min(max(at.y, 0.0), 1.0), max(min(at.z, 1.0), 0.0), limit(at.w, 2.0));
    })")));
  EXPECT_EQ(count(shader, Op::kFsat), 3U);
  EXPECT_EQ(count(shader, Op::kFmin), 1U);
  EXPECT_EQ(count(shader, Op::kBcsel), 0U);
  const std::vector<Instr*> all = shader.entry().instructions();
  const Instr& product = **std::ranges::find(all, Op::kFmul, &Instr::op);
  EXPECT_EQ(product.name, "product");
  EXPECT_EQ(product.location.line, 9U);
}

TEST(Import, MakesOnlyThePhisThatAreNeeded) {
  const Shader shader = must(import_module(compile("comp", R"(
    void main() {
      uint same = io.n, sum = 0u, table[4];
      for (uint i = 0u; i < io.n; ++i) {
        uint scratch = i;
        if (i > 2u) { same = same; scratch = 1u; table[i & 3u] = i; }
        sum += i;
      }
      io.r = same + sum + table[0];
    })")));
  EXPECT_EQ(count(shader, Op::kPhi), 2U);
  EXPECT_EQ(std::ranges::count(shader.variables(), Storage::kLocal, [](const auto& each) { return each->storage; }), 1);
}

TEST(Import, ChoosesAnEntryPoint) {
  const Words words = module_with(R"(; entries
OpEntryPoint Vertex %other "other"
; functions
%other = OpFunction %void None %signature
%only = OpLabel
OpReturn
OpFunctionEnd
; body
%r = OpFAdd %float %x %y)");
  EXPECT_TRUE(error_of(import_module(words)).contains("main (Fragment), other (Vertex)"));
  EXPECT_TRUE(error_of(import_module(words, {.entry = "third"})).contains("no entry point 'third'"));
  EXPECT_TRUE(must(import_module(words, {.entry = "other"})).variables().empty());
  EXPECT_EQ(count(must(import_module(words, {.stage = Stage::kFragment})), Op::kFadd), 1U);
  EXPECT_EQ(each_entry(words, {}).size(), 2U);
}

TEST(Import, ReadsEitherByteOrderAndRefusesDamage) {
  Words words = module_with("; body\n%r = OpFAdd %float %x %y");
  const std::string bytes = to_bytes(words);
  for (size_t size = 0; size < bytes.size(); ++size) {
    const Result<Shader> cut = from_bytes(bytes.substr(0, size), "cut.spv").and_then([](const Words& rest) {
      return import_module(rest, {"cut.spv"});
    });
    EXPECT_TRUE(error_of(cut).starts_with("cut.spv: ")) << error_of(cut);
  }
  Words swapped = words;
  for (uint32_t& word : swapped) word = std::byteswap(word);
  EXPECT_EQ(must(from_bytes(to_bytes(swapped), "")), words);
  const Words of_a_label = module_with(
      "; functions\n%image = OpTypeImage %float 2D 0 0 0 1 Unknown\n; body\n%bad = OpImage %image %start\n%r = OpFAdd "
      "%float %x %y");
  EXPECT_TRUE(error_of(import_module(of_a_label)).contains("an OpImage of what is not a value"));
  words[1] = 0x00010700;
  EXPECT_TRUE(error_of(import_module(words)).contains("SPIR-V 1.7"));
}

TEST(Import, RefusesWhatWouldExhaustIt) {
  std::string doubling = "void f0() { io.r += 1u; }\n";
  for (int i = 1; i < 40; ++i) doubling += cat("void f", i, "() { f", i - 1, "(); f", i - 1, "(); }\n");
  EXPECT_TRUE(error_of(import_module(compile("comp", doubling + "void main() { f39(); }"))).contains("once inlined"));
  std::string nested;
  for (int i = 0; i < kMaxNesting; ++i) nested += cat("if (io.n > ", i, "u) ");
  EXPECT_TRUE(error_of(import_module(compile("comp", cat("void main() { ", nested, "io.r = 1u; }"))))
                  .contains("nested deeper"));
}

TEST(Export, ExampleShadersComeBackEqual) {
  for (const std::string_view path : split(std::getenv("SHADERS"), ' ')) {
    SCOPED_TRACE(path);
    const Shader original = must(load_shader(std::string(path)));
    const Shader reread = must(parse_shader(print_shader(original)));
    for (const bool like_front_end : {false, true}) {
      const Shader again = through_spirv(reread, like_front_end);
      EXPECT_EQ(verdict(original, again), "proved");
      EXPECT_EQ(verdict(again, original), "proved");
      EXPECT_EQ(again.variables().size(), original.variables().size());
    }
  }
}

TEST(Export, KeepsSizesThatDependOnSpecialisationConstants) {
  const std::string text = must(disassemble(must(export_module(must(load_shader("corpus/shaders/blur_tiles.comp"))))));
  EXPECT_TRUE(text.contains("BuiltIn WorkgroupSize")) << text;
  EXPECT_TRUE(text.contains("OpSpecConstantOp %uint IAdd %spec0 %uint_4")) << text;
}

TEST(Export, GeneratedShadersComputeTheSame) {
  constexpr uint64_t kSeeds = 400;
  uint64_t compared = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const Shader shader = fuzz::generate(seed, {.portable = seed % 4 == 0});
    const Result<Words> words = export_module(shader, {.like_front_end = seed % 3 == 0});
    if (!words) {
      EXPECT_FALSE(words.error().message.contains("invalid SPIR-V")) << words.error().message;
      continue;
    }
    const CompareOptions options = {.contract = Contract::float_exact(), .max_subgroup_size = 64};
    const Search search = search_difference(shader, must(import_module(*words)), options, seed, 0, 4);
    EXPECT_FALSE(search.found) << search.found->summary;
    compared += search.answered > 0 ? 1 : 0;
  }
  EXPECT_GT(compared, kSeeds * 2 / 3);
}

TEST(Export, RefusesATargetsOwnMessage) {
  const Result<Words> words = export_module(must(parse_shader(R"(lockstep 1
shader fragment
input @at: f32x4
output @color: f32x4
texture @sky: f32x4 dim=cube arrayed
fn main() {
  %at = load @at
  %texel: f32x4 = tex sample_l packed_layer @sky, lod=3, u=%at.x
  store @color, %texel
})")));
  EXPECT_TRUE(error_of(words).contains("sample_l with a packed layer")) << error_of(words);
}

}  // namespace
}  // namespace lockstep::spirv
