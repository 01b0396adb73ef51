#include "app/cli/device_report.h"

#include "app/device/referee.h"
#include "app/report/counterexample.h"
#include "smt/precision.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

using report::Json;

// Adds the observations as a table, and as the member `key`. The sides are called `first` and `second`.
void add_pairs(DeviceReport& out, std::string_view key, std::span<const Observation> observations,
               const std::string& first, const std::string& second) {
  report::Table table = {{"lane", "result", first, second}};
  Json rows = Json::array();
  for (const Observation& row : observations) {
    table.push_back(
        {row.lane == kAllLanes ? "" : cat(row.lane), row.name, to_string(row.before), to_string(row.after)});
    rows.push(Json::object({{"name", row.name},
                            {"lane", row.lane == kAllLanes ? Json() : Json(row.lane)},
                            {first, report::to_json(row.before)},
                            {second, report::to_json(row.after)}}));
  }
  if (!observations.empty()) out.text += report::to_text(table);
  out.json.set(key, std::move(rows));
}

}  // namespace

Result<DeviceReport> report_device_run(const Shader& shader, const Inputs& inputs, const RunOptions& options) {
  const auto opened = device::Device::open(inputs.subgroup_size);
  if (!opened) return std::unexpected(opened.error());
  const Result<device::DeviceRun> run = device::run_on_device(**opened, shader, inputs, options);
  if (!run) return std::unexpected(run.error());

  const std::string& name = (*opened)->properties().name;
  const bool ran = run->result.ending == Ending::kFinished;
  DeviceReport out{.result = run->result, .disagrees = !run->disagreements.empty()};
  out.json.set("name", name).set("ran", ran).set("compared", run->compared);
  if (!ran) {
    out.text = "not run on the device, since the interpreter did not finish\n";
  } else if (out.disagrees) {
    out.text = cat("\nran on ", name, ", which DISAGREES with the interpreter:\n");
  } else {
    out.text = cat("\nran on ", name, "; the interpreter has a value for ", run->compared, " of ",
                   run->result.writes.size(), " results, and disagrees with none\n");
  }
  add_pairs(out, "disagreements", run->disagreements, "interpreter", "device");
  return out;
}

DeviceReport report_confirmation(const Shader& before, const Shader& after, const Counterexample& counterexample,
                                 const smt::CheckOptions& check) {
  const CompareOptions options{.contract = check.contract,
                               .target = check.target,
                               .assumptions = check.assumptions,
                               .narrowing = smt::permitted_narrowing(before),
                               .fuel = RunOptions{}.fuel};
  const auto opened = device::Device::open(counterexample.inputs.subgroup_size);
  const Result<device::Confirmation> confirmation = opened.and_then(
      [&](const auto& found) { return device::confirm_on_device(*found, before, after, counterexample, options); });
  DeviceReport out;
  if (!confirmation) {
    out.text = cat("\nnot tried on a device; unsupported: ", confirmation.error().message, '\n');
    out.json.set("ran", false).set("confirmed", false).set("reason", confirmation.error().message);
    return out;
  }
  const std::string& name = (*opened)->properties().name;
  out.text = cat('\n', confirmation->confirmed ? "confirmed" : "NOT confirmed", " on ", name, ", at subgroup size ",
                 confirmation->subgroup_size, ":\n");
  out.json.set("name", name)
      .set("ran", true)
      .set("confirmed", confirmation->confirmed)
      .set("subgroup_size", confirmation->subgroup_size);
  add_pairs(out, "results", confirmation->results, "before", "after");
  return out;
}

}  // namespace lockstep::cli
