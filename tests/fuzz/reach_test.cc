// The generator reaches each valid combination of opcode, type and flag, and each boundary in each component.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "fuzz/generator/boundaries.h"
#include "fuzz/generator/generate.h"
#include "fuzz/generator/mutate.h"
#include "ir/text/text.h"
#include "support/strings.h"
#include "tools/reach/table.h"

namespace lockstep::fuzz {
namespace {

constexpr uint64_t kMostShaders = 1'000'000;
constexpr uint64_t kBatch = 20'000;

TEST(Reach, TheTableHasTheValidCellsAndNoOthers) {
  reach::Table table;
  const std::vector<std::string> all = table.missed();
  EXPECT_EQ(all.size(), table.allowed());
  for (const std::string_view cell : {"fadd f16 flush", "flt f64 no_inf", "ior bool invert", "store i8 volatile",
                                      "load f32 coherent", "tex bool residency", "ballot i64 x2", "shuffle i16 .w"})
    EXPECT_TRUE(std::ranges::contains(all, cell)) << cell;
  for (const std::string_view cell :
       {"fadd i32 x1", "iadd i32 sat", "bitcast f32 neg", "inot i32 invert", "ballot i32 x3", "atomic i32 x2"})
    EXPECT_FALSE(std::ranges::contains(all, cell)) << cell;
  table.add(parse_shader("lockstep 1\nfn main() {\n%a: f16 = fadd flush 1.0, 2.0\n}\n").value());
  EXPECT_FALSE(std::ranges::contains(table.missed(), "fadd f16 flush"));
  EXPECT_TRUE(std::ranges::contains(table.missed(), "fadd f32 flush"));
}

TEST(Reach, TheGeneratorReachesEveryCell) {
  reach::Table table;
  for (uint64_t seed = 0; seed < kMostShaders && (seed % kBatch != 0 || !table.missed().empty()); ++seed)
    table.add(generate(seed));
  EXPECT_EQ(join(table.missed(), "\n"), "");
}

TEST(Reach, BoundariesAreExact) {
  const auto has_with_neighbours = [](Type type, uint64_t bits) {
    return std::ranges::all_of(std::array{bits - 1, bits, bits + 1}, [&](uint64_t near) {
      return std::ranges::binary_search(boundaries(type), near & low_bits(type.bits));
    });
  };
  for (const double limit : {65504.0, -65520.0, 0x1p-14, 0x1p-24, 0x1p-25, 2049.0, 0x1p-126, 0x1p31, -32768.0, 511.5})
    EXPECT_TRUE(has_with_neighbours(kF32, from_double(limit, 32))) << limit;
  for (const uint64_t bits : {0x0400, 0x7bff, 0x3c00, 0x8000}) EXPECT_TRUE(has_with_neighbours(kF16, bits)) << bits;
  for (const int64_t limit : {0, 32, -128, 32768, -32768, 65536, 65520, 1 << 24, INT32_MIN})
    EXPECT_TRUE(has_with_neighbours(kI32, limit)) << limit;
}

TEST(Reach, EachBoundaryStandsInEachComponentOfAConstant) {
  std::set<std::tuple<Kind, int, int, uint64_t>> missing;
  for (const Type type : {kI8, kI16, kI32, kI64, kF16, kF32, kF64}) {
    for (const uint64_t bits : boundaries(type)) {
      for (int c = 0; c < kMaxComponents; ++c) missing.emplace(type.kind, type.bits, c, bits);
    }
  }
  for (uint64_t seed = 0; seed < kMostShaders && !missing.empty(); ++seed) {
    const Shader shader = generate(seed);
    for (const Instr* instr : all_instructions(shader)) {
      for (const Operand& source : instr->srcs()) {
        const Type type = source.type();
        for (int c = 0; source.def->is_const() && type.components > 1 && c < type.components; ++c)
          missing.erase({type.kind, type.bits, c, source.constant_bits()[c]});
      }
    }
  }
  EXPECT_EQ(missing.size(), 0U);
}

}  // namespace
}  // namespace lockstep::fuzz
