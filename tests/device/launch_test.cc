#include "fuzz/driver/launch.h"

#include <gtest/gtest.h>

#include "fuzz/driver/buffers.h"
#include "fuzz/programs/glsl/generate.h"
#include "ir/spirv/import.h"

namespace lockstep::device {
namespace {

struct Launched {
  explicit Launched(const fuzz::Program& program)
      : module(module_of(program).value()),
        shader(spirv::import_module(module).value()),
        launch(Launch::of(shader, module, 8)) {}

  spirv::Words module;
  Shader shader;
  Result<Launch> launch;
};

Device& the_device() {
  static const std::unique_ptr<Device> kDevice = Device::open(8).value();
  return *kDevice;
}

// The device agrees, and would not with a bit changed at that byte of the last buffer.
void expect_judged(Stage stage, const std::string& source, size_t written, size_t byte) {
  const Launched shader({stage, "#version 460\n" + source});
  ASSERT_TRUE(shader.launch) << shader.launch.error().message;
  const Expectation expected = shader.launch->expect(shader.launch->inputs(Fill::kTypical, 1), {}).value();
  EXPECT_EQ(expected.writes.size(), written);
  Memory memory = expected.memory;
  ASSERT_TRUE(the_device().run(shader.launch->job(), {&memory, 1}));
  EXPECT_TRUE(shader.launch->disagreements(expected, memory).empty());
  memory.back()[byte] ^= 1;
  EXPECT_EQ(shader.launch->disagreements(expected, memory).size(), 1U);
}

TEST(Launch, RunsAWorkgroupWithEachKindOfBuffer) {
  const std::string source = R"(
    layout(local_size_x = 12) in;
    layout(push_constant) uniform P { int p; };
    layout(set = 2, binding = 5) uniform U { int u[3]; };
    layout(binding = 1) buffer B { int b[]; };
    void main() { int sum = p * u[gl_LocalInvocationIndex % 3]; b[gl_LocalInvocationIndex] += sum; })";
  expect_judged(Stage::kCompute, source, 12, 44);
  expect_judged(Stage::kCompute, source, 12, 400);  // Where nothing is written.
}

TEST(Launch, DrawsFragmentsInTheirQuads) {
  const std::string source = R"(
    layout(location = 2) out int o;
    void main() {
      float n = gl_FragCoord.x * gl_FragCoord.y * 16;
      int across = int(dFdxFine(n) + 0.5) + 100 * int(dFdyFine(n) + 0.5);
      if (gl_FragCoord.x > 3 && gl_FragCoord.y < 1) discard;
      o = across;
    })";
  expect_judged(Stage::kFragment, source, 16, 0);
  expect_judged(Stage::kFragment, source, 16, 3 * kPixelBytes);  // The one that is discarded.
}

TEST(Launch, AllowsAFlushOfWhatRoundsUpToANormalNumber) {
  const Launched shader(
      {Stage::kCompute,
       "#version 460\nlayout(binding = 0) buffer B { float x, y; };\nvoid main() { precise float p = x * y; x = p; }"});
  for (const auto& [factor, may_flush] : {std::pair{0x3f7fffffU, true}, {0x40000000U, false}}) {
    Inputs inputs = shader.launch->inputs(Fill::kZero, 0);
    inputs.values = {{{"buffer.0.0", 0}, {kF32, 0x00800000}}, {{"buffer.0.0", 4}, {kF32, factor}}};
    const Expectation expected = shader.launch->expect(inputs, {}).value();
    EXPECT_EQ(interp::allows(expected.writes.at(0).value, 32, 0), may_flush);
  }
}

TEST(Launch, AllowsAnOverflowOnlyFromRegroupingHugeNumbers) {
  for (const auto& [qualifier, y, is_allowed] :
       {std::tuple{"", 3e38, true}, {"", 3.0, false}, {"precise", 3e38, false}}) {
    const Launched shader(
        {Stage::kCompute, std::string("#version 460\nlayout(binding = 0) buffer B { float x, y; };\nvoid main() { ") +
                              qualifier + " float p = x * y + x * y; x = p; }"});
    Inputs inputs = shader.launch->inputs(Fill::kZero, 0);
    inputs.values[{"buffer.0.0", 4}] = {kF32, from_double(y, 32)};
    const Expectation expected = shader.launch->expect(inputs, {}).value();
    Memory memory = expected.memory;
    put(memory[0], 0, {kF32, 0x7fc00000});
    EXPECT_EQ(shader.launch->disagreements(expected, memory).empty(), is_allowed) << qualifier << y;
  }
}

TEST(Launch, TakesWhatIsGeneratedForADeviceAndNoTexture) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Launched shader(fuzz::glsl::generate(seed, true));
    EXPECT_TRUE(shader.launch) << seed << ": " << shader.launch.error().message;
  }
  const Launched textured({Stage::kFragment,
                           "#version 460\nlayout(binding = 0) uniform sampler2D t;\nlayout(location = 0) out vec4 "
                           "o;\nvoid main() { o = texture(t, vec2(0)); }"});
  EXPECT_TRUE(textured.launch.error().message.contains("'t' on a device"));
}

}  // namespace
}  // namespace lockstep::device
