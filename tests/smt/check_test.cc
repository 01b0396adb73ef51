// What a check says beside its verdict: assumptions, vacuity, limits and bad input.
#include "smt/check.h"

#include <gtest/gtest.h>

#include "ir/text/text.h"
#include "smt/self_test.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr const char* kInterface = R"(lockstep 1
input @x: f32 location=0
input @n: i32 location=1
spec @k: i32 location=0 default=1
uniform @table: { data: [i32] } set=0 binding=0
local @four: [i32, 4]
output @f: f32 location=0
output @i: i32 location=1
)";

Shader shader(const std::string& body, const std::string& interface = kInterface) {
  Result<Shader> parsed = parse_shader(cat(interface, "fn main() {\n%x = load @x\n%n = load @n\n", body, "\n}\n"));
  EXPECT_TRUE(parsed.has_value()) << parsed.error().message;
  return std::move(*parsed);
}

CheckResult run(const std::string& before, const std::string& after, Assumptions assumptions = {}) {
  return check(shader(before), shader(after),
               {.contract = Contract::float_exact(), .assumptions = std::move(assumptions), .timeout_seconds = 120})
      .value();
}

TEST(Check, ARangeIsUsedAndRepeated) {
  const std::string clamped = "%s = fsat %x\nstore @f, %s";
  const CheckResult result = run(clamped, "store @f, %x", {.ranges = {{"x", 0.25, 1}}});
  EXPECT_EQ(result.verdict, Verdict::kProved);
  EXPECT_FALSE(result.vacuous);
  EXPECT_EQ(result.assumptions, std::vector<std::string>{"x is in [0.25, 1]"});
  EXPECT_EQ(run(clamped, "store @f, %x", {.ranges = {{"x", 0.25, 1.5}}}).verdict, Verdict::kRefuted);
}

// Without trials, which would find a wrong twin before a proof could.
Verdict by_solver(const std::string& before, const std::string& after, const Assumptions& assumptions) {
  const std::string interface = cat(kInterface, "buffer @b: { f: [f32, 4], i: [i32, 4] } set=0 binding=1\n");
  return check(shader(before, interface), shader(after, interface),
               {.contract = Contract::float_exact(),
                .assumptions = assumptions,
                .timeout_seconds = 120,
                .solver_only = true})
      .value()
      .verdict;
}

TEST(Check, OnlyAFloatThatIsLeftBehindMayBeTheOtherZero) {
  const auto verdict = [](const std::string& rest, const std::string& only_before = "") {
    return by_solver(cat(only_before, "%z = feq %x, 0.0\n%v: f32 = bcsel %z, 0.0, %x\n", rest), "%v = mov %x\n" + rest,
                     {.ignores_zero_sign = true});
  };
  const std::string as_float = "store @b.f[0], %v\n";
  const std::string as_bits = "%bits: i32 = bitcast %v\nstore @b.i[0], %bits\n";
  // A store that only one side has keeps the stores from being compared in pairs.
  for (const std::string extra : {"", "store @b.f[0], 1.0\n"}) {
    EXPECT_EQ(verdict(as_float, extra), Verdict::kProved);
    EXPECT_EQ(verdict(as_float + as_bits, extra), Verdict::kRefuted);
    EXPECT_EQ(verdict(as_float + "%again = load @b.f[0]\n%q = fdiv 1.0, %again\nstore @f, %q", extra),
              Verdict::kRefuted);
  }
  EXPECT_EQ(by_solver("store @f, %x", "%m = fneg %x\nstore @f, %m", {.ignores_zero_sign = true}), Verdict::kRefuted);
}

TEST(Check, FiniteInputsReachTheLargestFloatAndNoInteger) {
  const auto verdict = [](const std::string& value, const std::string& bound) {
    return by_solver(cat(value, "\n%a = fabs %v\n%c = flt %a, ", bound, "\n%r: f32 = bcsel %c, 1.0, 2.0\nstore @f, %r"),
                     "store @f, 1.0", {.finite_inputs = true});
  };
  for (const std::string load : {"%v = mov %x", "%v = load @b.f[%n]"}) {
    EXPECT_EQ(verdict(load, "inf"), Verdict::kProved);
    EXPECT_EQ(verdict(load, "3.4028235e38"), Verdict::kRefuted);
  }
  EXPECT_EQ(verdict("%v: f32 = bitcast %n", "inf"), Verdict::kRefuted);
}

TEST(Check, ASpecialisationConstantIsUnknownUntilPinned) {
  const std::string scaled = "%k = load @k\n%p = imul %n, %k\nstore @i, %p";
  EXPECT_EQ(run(scaled, "store @i, %n").verdict, Verdict::kRefuted);
  EXPECT_EQ(run(scaled, "store @i, %n", {.pins = {{"k", 1}}}).verdict, Verdict::kProved);
  EXPECT_EQ(run(scaled, "store @i, %n", {.pins = {{"0", 2}}}).verdict, Verdict::kRefuted);
}

TEST(Check, RobustAccessMakesABoundsCheckNeedless) {
  const std::string guarded =
      "%size = array_length @table.data\n%fits = ult %n, %size\nif %fits {\n%v = load @table.data[%n]\n}\n"
      "%r: i32 = phi %v, 0\nstore @i, %r";
  const std::string bare = "%v = load @table.data[%n]\nstore @i, %v";
  EXPECT_EQ(run(guarded, bare).verdict, Verdict::kRefuted);
  EXPECT_EQ(run(guarded, bare, {.robust_buffers = true}).verdict, Verdict::kProved);
}

TEST(Check, SaysWhenAProofIsVacuous) {
  const CheckResult undefined = run("%far = ior %n, 4\n%v = load @four[%far]\nstore @i, 1", "store @i, 2");
  EXPECT_EQ(undefined.verdict, Verdict::kProved);
  EXPECT_TRUE(undefined.vacuous);
  EXPECT_TRUE(undefined.reason.contains("vacuously"));
  EXPECT_FALSE(check(shader("store @i, %n"), shader("store @i, 2"), {.assumptions = {.ranges = {{"n", 0.25, 0.75}}}})
                   .has_value());
  EXPECT_FALSE(run("%v = load @four[%n]\nstore @i, 1", "store @i, 1").vacuous);
}

TEST(Check, AProofIsNotVacuousForWantOfTheOtherLanes) {
  const auto is_vacuous = [](int size, std::string_view body) {
    const Shader kernel = parse_shader(cat("lockstep 1\nshader workgroup=(", size, R"(, 1, 1) vulkan_rules
input @id: u32 builtin=LocalInvocationIndex
shared @table: [u32, 512]
buffer @out: { data: [u32] }
uniform @in: { count: u32, bytes: [u8] }
fn main() {
%id = load @id
store @table[%id], %id
barrier execution_scope=2 scope=2 pattern=0x108
)",
                                           body, "\nstore @out.data[%id], %v\n}\n"))
                              .value();
    const CheckResult result = check(kernel, kernel, {.timeout_seconds = 120}).value();
    EXPECT_EQ(result.verdict, Verdict::kProved);
    return result.vacuous;
  };
  const std::string_view sum = "%a = load @table[0]\n%b = load @table[255]\n%v = iadd %a, %b";
  EXPECT_FALSE(is_vacuous(256, sum));
  EXPECT_TRUE(is_vacuous(255, sum));
  // Only a large count gives any lane work, and only a small byte is an index.
  EXPECT_FALSE(
      is_vacuous(256, cat("%n = load @in.count\n%idle = ult %n, 64\nif %idle { return }\n%byte = load @in.bytes[%id]\n"
                          "%at: i32 = u2u %byte\n%far = imul %at, 32\n%c = load @table[%far]\n",
                          sum)));
  EXPECT_FALSE(is_vacuous(64, "%v = shuffle_xor %id, 32"));
  EXPECT_TRUE(is_vacuous(32, "%v = shuffle_xor %id, 32"));
}

TEST(Check, ADifferenceInTranscendentalsAloneIsUnknown) {
  const CheckResult result = run("%s = fsin -%x\nstore @f, %s", "%s = fsin %x\n%t = fneg %s\nstore @f, %t");
  EXPECT_EQ(result.verdict, Verdict::kUnknown);
  EXPECT_TRUE(result.reason.contains("transcendentals"));
}

TEST(Check, LimitsGiveUnknownWithTheReason) {
  std::string chain = "%v0 = mov %x\n";
  for (int i = 1; i <= 5000; ++i) chain += cat("%v", i, " = fmul %v", i - 1, ", %x\n");
  const Shader deep = shader(chain + "store @f, %v5000");
  EXPECT_EQ(check(deep, deep, {.timeout_seconds = 120})->verdict, Verdict::kProved);
  const CheckResult hurried = *check(deep, deep, {.timeout_seconds = 0});
  EXPECT_EQ(hurried.verdict, Verdict::kUnknown);
  EXPECT_TRUE(hurried.reason.contains("time"));
  const CheckResult cramped = *check(deep, deep, {.timeout_seconds = 120, .memory_megabytes = 1});
  EXPECT_EQ(cramped.verdict, Verdict::kUnknown);
  EXPECT_TRUE(cramped.reason.contains("memory"));
}

TEST(Check, TheSolverAloneFindsACounterexample) {
  const CheckResult result =
      *check(shader("store @i, %n"), shader("%odd = ieq %n, 123456789\n%r = bcsel %odd, 0, %n\nstore @i, %r"),
             {.timeout_seconds = 120, .solver_only = true});
  ASSERT_EQ(result.verdict, Verdict::kRefuted);
  EXPECT_EQ(result.counterexample->differences.at(0).before.bits, 123456789U);
}

TEST(Check, TheSolverAgreesWithTheInterpreterOnOpcodes) {
  for (uint64_t seed = 0; seed < 300; ++seed) EXPECT_EQ(find_opcode_disagreement(seed), std::nullopt);
}

TEST(Check, BadInputIsAnError) {
  const Shader plain = shader("store @f, %x");
  const Shader other = shader("", "lockstep 1\ninput @x: i32 location=0\ninput @n: i32 location=1\n");
  EXPECT_TRUE(check(plain, other).error().message.contains("interfaces do not match"));
  EXPECT_TRUE(check(plain, plain, {.assumptions = {.ranges = {{"tabel", 0, 1}}}})
                  .error()
                  .message.contains("did you mean 'table'"));
}

// A loop of 100 phis that start at 0 and pass `fed` on, one step in each iteration. That is too many to revise one at
// a time, or to compare each with every other.
Shader shift_register(std::string_view fed, std::string_view result) {
  std::string text =
      "lockstep 1\ninput @x: i32\nuniform @n: i32\noutput @o: i32\nfn main() {\n%x = load @x\n%n = load @n\n";
  append(text, "loop {\n%i: i32 = phi 0, %next\n%s0: i32 = phi 0, %fed\n");
  for (int k = 1; k < 100; ++k) append(text, "%s", k, ": i32 = phi 0, %s", k - 1, '\n');
  append(text, "%fed = ", fed, "\n%next = iadd %i, 1\n%done = uge %i, %n\nif %done {\nbreak\n}\n}\n");
  return parse_shader(cat(text, "%r = ", result, "\nstore @o, %r\n}\n")).value();
}

TEST(Check, ProvesAWideLoopAndNotItsWrongTwins) {
  const Shader before = shift_register("iadd %x, %x", "reduce umax %s99");
  EXPECT_EQ(check(before, shift_register("imul %x, 2", "reduce umax %s99"), {.timeout_seconds = 120})->verdict,
            Verdict::kProved);
  // Another value is fed; the last phi is taken for uniform; it is taken for constant; its neighbour is read.
  for (const auto& [fed, result] :
       {std::pair("imul %x, 3", "reduce umax %s99"), std::pair("iadd %x, %x", "mov %s99"),
        std::pair("iadd %x, %x", "iand %s99, 0"), std::pair("iadd %x, %x", "reduce umax %s98")}) {
    const Result<CheckResult> twin =
        check(before, shift_register(fed, result), {.timeout_seconds = 3, .solver_only = true});
    EXPECT_NE(twin.value().verdict, Verdict::kProved) << fed << "; " << result;
  }
}

}  // namespace
}  // namespace lockstep::smt
