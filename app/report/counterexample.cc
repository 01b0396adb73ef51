#include "app/report/counterexample.h"

#include <algorithm>
#include <cmath>

#include "ir/interp/machine/run.h"
#include "ir/text/text.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {
namespace {

constexpr size_t kMaxRows = 40;

std::string decimal(const Scalar& scalar) {
  if (scalar.type.is_float() && std::isnan(to_double(scalar.bits, scalar.type.bits))) return "NaN";
  return print_scalar(scalar.type, scalar.bits);
}

std::string pattern(const Scalar& scalar) { return hex(scalar.bits, (scalar.type.bits + 3) / 4); }

std::string lane_name(int lane) { return lane == kAllLanes ? "all" : cat(lane); }

std::string rows_to_text(Table table) {
  const size_t rows = table.size() - 1;
  if (rows <= kMaxRows) return report::to_text(table);
  table.resize(kMaxRows + 1);
  return cat(report::to_text(table), "  and ", rows - kMaxRows, " more; --json lists all\n");
}

std::string describe_inputs(const Counterexample& counterexample) {
  const std::string rest = counterexample.inputs.fill == Fill::kZero ? "0" : "as in the saved inputs file";
  if (counterexample.given.empty()) return cat("\ninputs: all are ", rest, "\n");
  Table table = {{"lane", "input", "value"}};
  for (const Observation& input : counterexample.given) {
    table.push_back({lane_name(input.lane), input.name, to_string(input.before)});
  }
  return cat("\ninputs (the rest are ", rest, "):\n", rows_to_text(std::move(table)));
}

std::string describe_pairs(std::span<const Observation> observations, bool with_names) {
  if (observations.empty()) return "";
  Table table = {{"lane", "result", "before", "after"}};
  for (const Observation& row : observations) {
    table.push_back({lane_name(row.lane), row.name, describe_side(row, row.before), describe_side(row, row.after)});
  }
  if (!with_names) {
    for (auto& row : table) row.erase(row.begin() + 1);
  }
  return rows_to_text(std::move(table));
}

std::string describe_parting(const Counterexample::Parting& parting, const Sources& sources) {
  Table places;
  const auto add_place = [&](bool is_after, Location location) {
    const std::string& path = is_after ? sources.after : sources.before;
    if (location.line == 0 || path.empty()) return;
    places.push_back(
        {is_after ? "after" : "before", cat(path, ":", location.line), sources.line_of(is_after, location.line)});
  };
  add_place(false, parting.before);
  add_place(true, parting.after);
  return cat("\nthe runs first part at `", printable(trim(parting.value)), "`:\n", report::to_text(places),
             describe_pairs(parting.lanes, false));
}

Json named(const std::string& name, int lane) {
  return Json::object({{"name", name}, {"lane", lane == kAllLanes ? Json() : Json(lane)}});
}

Json sample_to_json(const ErrorSample& sample) {
  return Json::object({{"error", sample.error},
                       {"before", to_json(sample.before)},
                       {"after", to_json(sample.after)},
                       {"inputs", to_json(sample.inputs)}});
}

Json pairs_to_json(std::span<const Observation> observations, bool is_input = false) {
  Json rows = Json::array();
  for (const Observation& observation : observations) {
    Json row = named(observation.name, observation.lane);
    row.set(is_input ? "value" : "before", to_json(observation.before));
    if (!is_input) row.set("after", to_json(observation.after));
    if (!observation.note.empty()) row.set("note", observation.note);
    rows.push(std::move(row));
  }
  return rows;
}

}  // namespace

std::string describe_side(const Observation& observation, const Scalar& side) {
  if (!side.type.is_void()) return to_string(side);
  return observation.note.empty() ? "no value" : observation.note;
}

std::string to_text(const Counterexample& counterexample, const Sources& sources) {
  const Inputs& inputs = counterexample.inputs;
  if (counterexample.kind == Counterexample::Kind::kInterface) return "";
  std::string text =
      cat("subgroup size ", inputs.subgroup_size,
          "; active lanes: ", inputs.whole_workgroup ? "the whole workgroup" : lanes_to_string(inputs.active), "\n");
  if (inputs.helpers.any()) text += cat("helper lanes: ", lanes_to_string(inputs.helpers), "\n");
  if (inputs.buffers_overlap) text += "the aliased buffers are one buffer\n";
  text += describe_inputs(counterexample);
  if (counterexample.parting) text += describe_parting(*counterexample.parting, sources);
  if (!counterexample.differences.empty()) text += "\nresults:\n" + describe_pairs(counterexample.differences, true);
  return text;
}

Json to_json(const Scalar& scalar) {
  if (scalar.type.is_void()) return {};
  return Json::object({{"type", to_string(scalar.type)}, {"text", decimal(scalar)}, {"bits", pattern(scalar)}});
}

Json lanes_to_json(const LaneMask& mask) {
  Json lanes = Json::array();
  for (int lane = 0; lane < kMaxLanes; ++lane) {
    if (mask[lane]) lanes.push(lane);
  }
  return lanes;
}

Json to_json(std::span<const NamedValue> values) {
  Json rows = Json::array();
  for (const NamedValue& value : values) {
    rows.push(named(value.name, value.lane).set("value", value.undefined ? Json() : to_json(value.value)));
  }
  return rows;
}

Json to_json(const ErrorReport& report) {
  Json outputs = Json::array();
  for (const OutputError& output : report.outputs) {
    outputs.push(Json::object({{"name", output.name},
                               {"samples", output.samples},
                               {"absolute", sample_to_json(output.absolute)},
                               {"relative", sample_to_json(output.relative)},
                               {"overflows", output.overflows},
                               {"first_overflow", output.overflows > 0 ? sample_to_json(output.overflow) : Json()}}));
  }
  return Json::object({{"samples", report.samples},
                       {"skipped", report.skipped},
                       {"changed_effects", report.changed_effects},
                       {"unranged", Json::array(report.unranged)},
                       {"outputs", outputs}});
}

Json to_json(const Counterexample& counterexample) {
  Json json = Json::object({{"summary", counterexample.summary},
                            {"subgroup_size", counterexample.inputs.subgroup_size},
                            {"active_lanes", lanes_to_json(counterexample.inputs.active)},
                            {"inputs", pairs_to_json(counterexample.given, true)},
                            {"differences", pairs_to_json(counterexample.differences)}});
  json.set("whole_workgroup", counterexample.inputs.whole_workgroup)
      .set("helper_lanes", lanes_to_json(counterexample.inputs.helpers));
  if (const auto& parting = counterexample.parting) {
    json.set("parting", Json::object({{"value", parting->value},
                                      {"before_line", parting->before.line},
                                      {"after_line", parting->after.line},
                                      {"lanes", pairs_to_json(parting->lanes)}}));
  }
  return json;
}

}  // namespace lockstep::report
