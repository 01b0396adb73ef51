#include "ir/interp/machine/run.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/interp/machine/machine.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {

RunResult run(const Shader& shader, const Inputs& inputs, const RunOptions& options) {
  const interp::Interface interface(shader);
  interp::World world(interface, options.assumptions);
  world.reset(inputs);
  interp::Machine machine(shader, world, options.target);
  const interp::Outcome& outcome =
      machine.run({.fuel = options.fuel,
                   .taken = inputs.taken,
                   .narrowing = (inputs.taken & kTakesNarrowing) != 0 ? &options.narrowing : nullptr});

  RunResult result{outcome.stop.ending, outcome.stop.reason};
  if (outcome.stopped_at != nullptr) result.location = outcome.stopped_at->location;
  result.steps = std::min(outcome.steps, options.fuel);
  result.discarded = interp::to_mask(outcome.discarded);
  for (const auto& [place, value] : world.reads())
    result.reads.push_back({interface.address_of(place), interface.name_of(place), place.lane, value});
  std::vector<interp::Machine::Written> writes;
  machine.collect_writes(writes);
  for (const auto& [place, type, lane, value] : writes)
    result.writes.push_back(
        {interface.address_of(place), interface.name_of(place), lane, {type, value.bits}, value.undefined});
  std::ranges::sort(result.reads, {}, &NamedValue::address);
  std::ranges::sort(result.writes, {}, &NamedValue::address);
  return result;
}

std::string_view to_string(Ending ending) {
  constexpr std::array<std::string_view, 7> kNames = {"finished",   "undefined behaviour", "undefined control",
                                                      "never ends", "out of fuel",         "broken assumption",
                                                      "unsupported"};
  return kNames[static_cast<size_t>(ending)];
}

std::string to_string(const Scalar& scalar) {
  const int bits = scalar.type.bits;
  if (scalar.type.is_void()) return "nothing";
  if (scalar.type.is_bool()) return scalar.bits != 0 ? "true" : "false";
  const std::string pattern = cat(" (", hex(scalar.bits, bits / 4), ')');
  if (scalar.type.is_float())
    return (std::isnan(to_double(scalar.bits, bits)) ? "nan" : print_scalar(scalar.type, scalar.bits)) + pattern;
  const int64_t number = to_signed(scalar.bits, bits);
  return number >= 0 && number < 65536 ? cat(number) : cat(number, pattern);
}

std::string lanes_to_string(std::span<const int> ascending) {
  std::vector<std::string> runs;
  for (size_t i = 0; i < ascending.size(); ++i) {
    const int first = ascending[i];
    while (i + 1 < ascending.size() && ascending[i + 1] == ascending[i] + 1) ++i;
    runs.push_back(first == ascending[i] ? cat(first) : cat(first, '-', ascending[i]));
  }
  return runs.empty() ? "none" : join(runs, ",");
}

std::string lanes_to_string(const LaneMask& lanes) {
  std::vector<int> ascending;
  for (const int lane : interp::Each(interp::to_lanes(lanes))) ascending.push_back(lane);
  return lanes_to_string(ascending);
}

std::string to_string(const RunResult& result) {
  const auto alike = [](const NamedValue& a, const NamedValue& b) {
    return a.name == b.name && a.undefined == b.undefined && (a.undefined || a.value == b.value);
  };
  std::string text;
  for (size_t i = 0; i < result.writes.size(); ++i) {
    const NamedValue& write = result.writes[i];
    text += write.name;
    if (write.address.lane != kAllLanes) {
      std::vector<int> lanes = {write.lane};
      while (i + 1 < result.writes.size() && alike(write, result.writes[i + 1]))
        lanes.push_back(result.writes[++i].lane);
      text += cat(" @ ", lanes_to_string(lanes));
    }
    text += cat(" = ", write.undefined ? "undefined" : to_string(write.value), '\n');
  }
  if (result.discarded.any()) text += cat("discarded: ", lanes_to_string(result.discarded), '\n');
  if (result.ending == Ending::kFinished) return text;
  const std::string place = result.location.line != 0 ? cat(" at line ", result.location.line) : "";
  return cat(text, to_string(result.ending), place, ": ", result.reason, '\n');
}

}  // namespace lockstep
