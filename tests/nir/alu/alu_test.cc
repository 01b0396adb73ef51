#include <gtest/gtest.h>

#include "ir/formulas/definition.h"
#include "ir/validate/validate.h"
#include "tests/nir/alu/evaluation.h"

namespace lockstep::nir {
namespace {

using Patterns = std::vector<Pattern>;

uint64_t f32(double value) { return from_double(value, 32); }

// With 32-bit sources and result.
Patterns run(std::string_view name, std::vector<uint64_t> inputs, int components = 1) {
  std::vector<Size> sizes;
  for (const int count : find_alu(name)->source_components) sizes.push_back({32, std::max(count, 1)});
  return Written(*find_alu(name), {32, components}, sizes)(inputs);
}

TEST(NirAlu, EveryOpcodeGivesValidInstructionsAtItsWidths) {
  for (const std::string_view name : alu_definitions().names()) {
    const AluOpcode* opcode = find_alu(name);
    ASSERT_EQ(opcode == nullptr, name.starts_with('_')) << name;
    if (opcode == nullptr) continue;
    const formulas::Definition& definition = *opcode->definition;
    const int components = definition.result.components != 0 ? definition.result.components : 3;
    for (const int width : {8, 16, 32, 64}) {
      bool is_allowed = true;
      const auto size_of = [&](const formulas::Shape& shape) {
        is_allowed &= shape.bits != 0 || shape.allows(width);
        return Size{shape.bits != 0 ? shape.bits : width, shape.components != 0 ? shape.components : components};
      };
      std::vector<Size> sizes;
      for (const formulas::Shape& shape : definition.parameters) sizes.push_back(size_of(shape));
      const Written written(*opcode, size_of(definition.result), sizes);
      EXPECT_EQ(written.value.has_value(), is_allowed)
          << name << "@" << width << (written.value ? "" : written.value.error().message);
      const Result<> valid = validate(written.shader);
      EXPECT_TRUE(valid) << name << "@" << width << ": " << valid.error().message;
    }
  }
}

TEST(NirAlu, HasNirsMeaningWhereTheIrLeavesItOpen) {
  EXPECT_EQ(run("ishl", {3, 33}), Patterns{6});
  EXPECT_EQ(run("ushr", {8, 0xffffffe1}), Patterns{4});
  for (const char* name : {"udiv", "umod", "idiv", "irem", "imod"}) EXPECT_EQ(run(name, {7, 0}), Patterns{0}) << name;
  EXPECT_EQ(run("irem", {0x80000000, 0xffffffff}), Patterns{0});
  EXPECT_EQ(run("fsign", {f32(NAN)}), Patterns{0});
  EXPECT_EQ(run("fsign", {f32(-0.0)}), Patterns{f32(-0.0)});
  EXPECT_EQ(run("fmulz", {f32(-0.0), f32(INFINITY)}), Patterns{0});
  EXPECT_EQ(run("ubfe", {0xabcd0000, 48, 24}), Patterns{0xabcd});
  EXPECT_EQ(run("ibfe", {0xabcd0000, 16, 24}), Patterns{0xffffabcd});
  EXPECT_EQ(run("ubitfield_extract", {5, 40, 0}), Patterns{0});
  EXPECT_EQ(run("cube_amd", {f32(1), f32(-2), f32(0.5)}, 4), (Patterns{f32(-0.5), f32(1), f32(-4), f32(3)}));
}

TEST(NirAlu, IsUndefinedWhereMesaSaysSo) {
  EXPECT_EQ(run("ubitfield_extract", {5, 30, 3}), Patterns{std::nullopt});
  EXPECT_EQ(run("extract_u8", {5, 4}), Patterns{std::nullopt});
  EXPECT_EQ(run("umul24_relaxed", {1 << 24, 1}), Patterns{std::nullopt});
  EXPECT_EQ(run("idiv", {0x80000000, 0xffffffff}), Patterns{std::nullopt});
}

TEST(NirAlu, OneBitIntegersAreZeroAndMinusOne) {
  const auto on_bits = [](std::string_view name, uint64_t a, uint64_t b) {
    return Written(*find_alu(name), {1, 1}, std::array<Size, 2>{{{1, 1}, {1, 1}}})(std::array{a, b});
  };
  EXPECT_EQ(on_bits("iadd", 1, 1), Patterns{0});
  EXPECT_EQ(on_bits("ilt", 1, 0), Patterns{1});
  EXPECT_EQ(on_bits("ult", 1, 0), Patterns{0});
  EXPECT_EQ(on_bits("imin", 1, 0), Patterns{1});
}

TEST(NirAlu, RefusesWhatDoesNotFit) {
  const auto error = [](std::string_view name, Size result, std::vector<Size> sources) {
    const Written written(*find_alu(name), result, sources);
    return written.value ? "" : written.value.error().message;
  };
  EXPECT_EQ(error("fadd", {32, 1}, {{32, 1}}), "fadd takes 2 sources, not 1");
  EXPECT_EQ(error("fadd", {32, 1}, {{32, 1}, {16, 1}}), "fadd has 16 bits where it needs 32");
  EXPECT_EQ(error("fadd", {16, 1}, {{32, 1}, {32, 1}}), "fadd gives 32 bits here, not 16");
  EXPECT_EQ(error("fneg", {8, 1}, {{8, 1}}), "fneg cannot give 8 bits");
  EXPECT_EQ(error("fdot3", {32, 1}, {{32, 3}, {32, 2}}), "source 2 of fdot3 has 2 components, not 3");
  EXPECT_EQ(error("vec2", {32, 3}, {{32, 1}, {32, 1}}), "vec2 gives 2 components, not 3");
  EXPECT_EQ(error("mov", {32, 17}, {{32, 17}}), "mov cannot give 17 components");
}

TEST(NirAlu, ACastIsUndoneByTheOppositeOne) {
  Function function;
  Builder builder(function.body());
  const Operand x = function.add_param(kF32);
  const Operand bits = as_kind(builder, x, Kind::kInt);
  EXPECT_EQ(bits.type(), kI32);
  EXPECT_EQ(as_kind(builder, bits, Kind::kFloat), x);
  EXPECT_EQ(as_kind(builder, builder.i32(f32(2)), Kind::kFloat), Operand(builder.real(kF32, 2)));
}

}  // namespace
}  // namespace lockstep::nir
