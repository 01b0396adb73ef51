// Holds the interpreter to a Vulkan driver, at the subgroup size in $SUBGROUP_SIZE.
#include "app/device/referee.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "fuzz/generator/generate.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/text/text.h"
#include "support/random.h"
#include "support/strings.h"
#include "tests/device/opcode_shaders.h"

namespace lockstep::device {
namespace {

int from_environment(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

int subgroup_size() { return from_environment("SUBGROUP_SIZE", 8); }

Device& the_device() {
  static const Result<std::unique_ptr<Device>> kDevice = Device::open(subgroup_size());
  if (!kDevice) throw std::runtime_error(kDevice.error().message);
  return **kDevice;
}

Inputs full_subgroup(Fill fill, uint64_t seed) {
  return {.subgroup_size = subgroup_size(),
          .active = ~LaneMask() >> (kMaxLanes - subgroup_size()),
          .fill = fill,
          .seed = seed};
}

// The first few, each with the values that were read at the same index.
std::string describe(const DeviceRun& run) {
  std::string text;
  for (const Observation& row : std::span(run.disagreements).first(std::min<size_t>(run.disagreements.size(), 3))) {
    text += cat(row.name, " in lane ", row.lane, ": interpreter ", to_string(row.before), ", device ",
                to_string(row.after));
    for (const NamedValue& read : run.result.reads) {
      if (read.name.starts_with("b.s") && read.name.ends_with(row.name.substr(3)))
        text += cat("; ", to_string(read.value));
    }
    text += '\n';
  }
  return text;
}

std::vector<std::string> compute_opcodes() {
  std::vector<std::string> names;
  for (const OpInfo& op : all_ops()) {
    if (!needs_graphics(op.op)) names.emplace_back(op.name);
  }
  return names;
}

bool uses(const Shader& shader, Op op) {
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      const auto is_it = [&](const Operand& source) { return source.def->op == op; };
      if (instr->op == op || std::ranges::any_of(instr->srcs(), is_it)) return true;
    }
  }
  return false;
}

const Instr& result_of(const Shader& shader) {
  const std::vector<Instr*> all = shader.entry().instructions();
  return **std::ranges::find(all, "r", &Instr::name);
}

// Where lavapipe is wrong, or crashes. docs/faults.md has an example of each.
enum class Fault : uint8_t { kNone, kWithNan, kAlways };

Fault known_fault(const Instr& instr) {
  if (!the_device().properties().name.starts_with("llvmpipe")) return Fault::kNone;
  if (instr.op == Op::kFroundEven && instr.type.bits == 64) return Fault::kAlways;
  if (subgroup_size() == 16) {
    if (instr.op == Op::kF2f16Rtne || instr.op == Op::kPack64) return Fault::kAlways;
    if ((instr.op == Op::kFceil || instr.op == Op::kFroundEven) && instr.type.bits == 32) return Fault::kAlways;
    if ((instr.op == Op::kLdexp || instr.op == Op::kFrexpSig) && instr.type.bits == 64) return Fault::kAlways;
  }
  if (instr.op == Op::kVoteFeq) return Fault::kWithNan;
  const bool picks = instr.is(OpClass::kSubgroup) && (instr.reduction == Op::kFmin || instr.reduction == Op::kFmax);
  return picks && instr.type.bits == 16 ? Fault::kWithNan : Fault::kNone;
}

bool meets_known_fault(const Shader& shader) {
  return std::ranges::any_of(shader.functions(), [](const auto& function) {
    return std::ranges::any_of(function->instructions(),
                               [](const Instr* instr) { return known_fault(*instr) != Fault::kNone; });
  });
}

Inputs inputs_for(const Instr& instr) {
  Inputs inputs = full_subgroup(known_fault(instr) == Fault::kWithNan ? Fill::kTypical : Fill::kMixed, subgroup_size());
  const Type type = instr.num_srcs() > 0 ? instr.src(0).type() : kVoid;
  const bool votes = instr.info().has(kVoteOp);
  // Most lanes alike, or no vote would be unanimous and every product would overflow.
  if (type.is_float() && (votes || instr.reduction == Op::kFmul)) {
    inputs.palette = {{type, from_double(-1.125, type.bits)}};
  } else if (votes) {
    inputs.palette = {{type.is_bool() ? kI32 : type, instr.op == Op::kVoteAll ? 1U : 9U}};
  }
  return inputs;
}

class Opcode : public testing::TestWithParam<std::string> {};

TEST_P(Opcode, MeansTheSameOnTheDevice) {
  const Op op = find_op(GetParam()).value();
  int compared = 0;
  bool is_tried = false;
  for (const std::string& text : shaders_for(op)) {
    const Result<Shader> shader = parse_shader(text);
    ASSERT_TRUE(shader) << shader.error().message;
    ASSERT_TRUE(uses(*shader, op));
    const std::string line = print_instruction(result_of(*shader));
    if (known_fault(result_of(*shader)) == Fault::kAlways) continue;
    is_tried = true;
    const Inputs inputs = inputs_for(result_of(*shader));
    const Result<DeviceRun> run = run_on_device(the_device(), *shader, inputs);
    // SPIR-V has no transcendental functions on doubles.
    if (!run && info(op).has(kApproximate) && result_of(*shader).type.bits == 64) continue;
    ASSERT_TRUE(run) << line << ": " << run.error().message;
    ASSERT_EQ(run->result.reason, "");
    EXPECT_GT(run->compared, 0) << line;
    EXPECT_TRUE(run->disagreements.empty()) << line << '\n' << describe(*run);
    compared += run->compared;
  }
  if (!is_tried && subgroup_size() == 16) GTEST_SKIP() << "the driver crashes on it at this size";
  EXPECT_GT(compared, 30);
}

INSTANTIATE_TEST_SUITE_P(Referee, Opcode, testing::ValuesIn(compute_opcodes()),
                         [](const auto& test) { return test.param; });

TEST(Referee, AgreesOnGeneratedShaders) {
  const int wanted = from_environment("GENERATED_SHADERS", 60);
  constexpr std::array kFills = {Fill::kSmall, Fill::kTypical, Fill::kMixed};
  int judged = 0;
  int crashes = 0;
  int compared = 0;
  for (uint64_t seed = uint64_t{1000000} * subgroup_size(), end = seed + (20 * wanted); judged < wanted && seed < end;
       ++seed) {
    const Shader shader = fuzz::generate(seed, {.pass = seed % 2 == 0 ? "opt_uniform_subgroup" : "", .portable = true});
    Inputs inputs = full_subgroup(kFills[seed % kFills.size()], seed);
    if (seed % 4 >= 2) inputs.active &= LaneMask(mix(seed) | 2);
    if (meets_known_fault(shader)) continue;
    const Result<DeviceRun> run = run_on_device(the_device(), shader, inputs);
    if (!run && (run.error().message.ends_with("on a device") || run.error().message.ends_with("in SPIR-V"))) continue;
    if (!run && subgroup_size() == 16 && run.error().message == kCrashed && ++crashes <= wanted / 10) continue;
    ASSERT_TRUE(run) << "seed " << seed << ": " << run.error().message;
    EXPECT_TRUE(run->disagreements.empty()) << "seed " << seed << '\n'
                                            << describe(*run) << print_inputs(inputs, shader) << print_shader(shader);
    judged += run->compared > 0 ? 1 : 0;
    compared += run->compared;
  }
  EXPECT_EQ(judged, wanted);
  std::printf("%d shaders, %d results compared, %d crashes of the driver\n", judged, compared, crashes);
}

// Gets the first bit of the last buffer wrong.
class FaultyDevice final : public Device {
 public:
  const Properties& properties() const override { return the_device().properties(); }
  Result<> run(const Job& job, std::span<Memory> runs) override {
    return the_device().run(job, runs).transform([&] { runs[0].back().front() ^= 1; });
  }
};

TEST(Referee, NoticesOneWrongBit) {
  FaultyDevice faulty;
  const Shader shader = parse_shader(shaders_for(Op::kFmul).at(1)).value();
  const DeviceRun run = run_on_device(faulty, shader, full_subgroup(Fill::kTypical, 1)).value();
  ASSERT_EQ(run.disagreements.size(), 1U);
  EXPECT_EQ(run.disagreements[0].name, "b.r[0]");
}

}  // namespace
}  // namespace lockstep::device
