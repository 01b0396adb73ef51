// The oracle for a Vulkan driver: it runs the module as it is, and must write what the interpreter allows.
#include <algorithm>
#include <array>

#include "fuzz/compiler/crash_place.h"
#include "fuzz/driver/features.h"
#include "fuzz/oracles/equipment.h"
#include "fuzz/oracles/judge.h"
#include "fuzz/oracles/rewrite.h"
#include "fuzz/report/bug_report.h"
#include "ir/interp/machine/run.h"
#include "smt/precision.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using device::Device;
using device::Expectation;
using device::Launch;

// Compiling costs far more than running, so each pipeline gets all of these; a thorough run gets them three times.
constexpr std::array kFills = {Fill::kSmall, Fill::kUnit, Fill::kTypical, Fill::kSpecial, Fill::kMixed};
constexpr double kPatienceSeconds = 10;

bool can_run(const device::Properties& properties, const spirv::Words& module) {
  return std::ranges::all_of(
      device::features_of(assembly::Listing::of(module).value()),
      [&](const device::Feature& feature) { return properties.features.contains(cat(' ', feature.name, ' ')); });
}

int choose_size(const device::Properties& properties, uint64_t seed) {
  const int sizes =
      std::countr_zero(static_cast<unsigned>(properties.max_subgroup_size / properties.min_subgroup_size)) + 1;
  return std::clamp(properties.min_subgroup_size << (mix(seed, 7) % sizes), kMinLanes, kMaxLanes);
}

std::string describe(const device::Disagreement& wrong) {
  const device::Cell& cell = wrong.expected;
  return cat(cell.name, cell.lane == kAllLanes ? "" : cat(" in lane ", cell.lane), " is ",
             to_string(Scalar{cell.type, wrong.actual}), ", and should be ",
             to_string(Scalar{cell.type, cell.value.bits}));
}

}  // namespace

Verdict on_device(Judge& judge, const Case& input, const spirv::Words& module, const Shader& imported) {
  const Settings& settings = judge.settings;
  const bool is_final = settings.thorough && settings.explains;
  const double patience = is_final ? settings.compiler_seconds : std::min(settings.compiler_seconds, kPatienceSeconds);
  std::unique_ptr<Device>& opened = judge.equipment.device;
  if (opened == nullptr) opened = Device::open(0, patience).value_or(nullptr);
  const Result<Launch> launch = opened != nullptr && can_run(opened->properties(), module)
                                    ? Launch::of(imported, module, choose_size(opened->properties(), judge.seed))
                                    : unsupported("");
  if (!launch) {
    judge.count(Count::kUnsupported);
    return std::nullopt;
  }

  const NarrowingMap narrowing = smt::permitted_narrowing(imported);
  std::vector<Expectation> expected;
  std::vector<device::Memory> runs;
  for (const Fill fill : kFills) {
    for (uint64_t round = 0; round < (settings.thorough ? 3 : 1); ++round) {
      std::optional<Expectation> one = launch->expect(launch->inputs(fill, judge.seed + round), narrowing);
      if (one) runs.push_back(expected.emplace_back(std::move(*one)).memory);
    }
  }
  // What is undefined, or does not end, could take the driver down and prove nothing.
  if (runs.empty()) return std::nullopt;
  judge.count(Count::kChanged);
  const Result<> ran = opened->run(launch->job(), runs);
  if (ran && std::ranges::any_of(expected, &Expectation::pins_something)) judge.count(Count::kCompared);
  size_t at = 0;
  std::vector<device::Disagreement> wrong;
  while (ran && at < runs.size() && (wrong = launch->disagreements(expected[at], runs[at])).empty()) ++at;
  if (ran && wrong.empty()) {
    note_behaviour(judge.coverage, {}, module, "");
    return std::nullopt;
  }

  if (ran && is_final) {
    expected[at] = launch->simplify(expected[at], narrowing, nullptr, [&](const Expectation& simpler) {
      device::Memory memory = simpler.memory;
      std::vector<device::Disagreement> again = opened->run(launch->job(), {&memory, 1})
                                                    ? launch->disagreements(simpler, memory)
                                                    : std::vector<device::Disagreement>();
      return !again.empty() && !(wrong = std::move(again)).empty();
    });
  }
  const std::string details = ran ? describe(wrong[0]) : ran.error().message;
  const std::string cause = ran                                      ? "wrong-result"
                            : details == device::kCrashed            ? "crash"
                            : details.starts_with(device::kNoAnswer) ? "hang"
                                                                     : "error";
  Failure failure = judge.failure(cause, ran ? "interpreter" : "driver", details);
  if (cause == "crash" && settings.thorough && settings.locates) {
    failure.place = crash_place(
        [&] {
          std::ignore =
              Device::open(0, patience).and_then([&](const auto& own) { return own->run(launch->job(), runs); });
        },
        patience);
    if (!failure.place.empty()) append(failure.details, " in ", failure.place);
  }
  // Reducing a hang takes too long to get down to the opcodes that matter.
  if (failure.place.empty() && cause != "hang") {
    const std::set<std::string> opcodes = driver_opcodes(imported);
    failure.rewrite = join(std::vector(opcodes.begin(), opcodes.end()), " ");
  }
  if (!is_final) return failure;
  BugReport report{.title = ran                ? "A wrong result"
                            : cause == "error" ? "A valid module is refused"
                                               : cat("A ", cause),
                   .version = cat(opened->properties().driver, '\n', opened->properties().name),
                   .symptom = failure.details,
                   .source = input.program,
                   .before = module};
  report.show(launch->job(), expected[at], wrong);
  attach(failure, report);
  return failure;
}

}  // namespace lockstep::fuzz
