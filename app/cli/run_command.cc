// `lockstep run`: interprets one subgroup, or a workgroup, and prints what it wrote.

#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/device_report.h"
#include "app/report/counterexample.h"
#include "ir/assumptions.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/interp/machine/run.h"
#include "ir/io/loose_uniforms.h"
#include "smt/precision.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

LaneMask first_lanes(int count) { return ~LaneMask() >> (kMaxLanes - count); }

int exit_code(Ending ending) {
  switch (ending) {
    case Ending::kFinished:
      return kExitOk;
    case Ending::kOutOfFuel:
    case Ending::kUnsupported:
      return kExitInconclusive;
    case Ending::kBrokenAssumption:
      return kExitBadInput;
    default:
      return kExitFinding;
  }
}

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positional("IN", path_, "The shader");
    options.text("--inputs", "FILE", inputs_path_, "Its inputs and active lanes; without this, all inputs are 0");
    declare_subgroup_size(options, subgroup_size_, "Lanes in the subgroup (default: as in the inputs file, or 8)");
    options.flag("--workgroup", whole_workgroup_, "Run every invocation of a compute shader's workgroup");
    options.integer("--fuel", run_.fuel, cat("Instructions that it may run (default: ", run_.fuel, ")"));
    options.flag("--device", on_device_,
                 "Run a compute shader on a Vulkan driver, and compare it with the interpreter");
    declare_target(options, run_.target);
    declare_assumptions(options, run_.assumptions);
    declare_loading(options, loading_);
  }

  Result<int> run() override {
    const Result<Shader> shader = load_specialised(path_, path_, loading_, run_.assumptions.pins);
    if (!shader) return std::unexpected(shader.error());
    qualify_loose_uniforms(*shader, run_.assumptions);
    Result<Inputs> inputs = check_assumptions(*shader, run_.assumptions).and_then([&] { return load_inputs(*shader); });
    if (!inputs) return std::unexpected(inputs.error());
    inputs->whole_workgroup |= whole_workgroup_;

    run_.narrowing = smt::permitted_narrowing(*shader);
    const Result<DeviceReport> device = on_device_ ? report_device_run(*shader, *inputs, run_) : DeviceReport{};
    if (!device) return std::unexpected(device.error());
    const RunResult result = on_device_ ? device->result : lockstep::run(*shader, *inputs, run_);
    print(to_string(result) + device->text);
    if (on_device_) json.set("device", device->json);
    json.set("ending", to_string(result.ending)).set("reason", result.reason).set("steps", result.steps);
    json.set("subgroup_size", inputs->subgroup_size).set("active_lanes", report::lanes_to_json(inputs->active));
    json.set("whole_workgroup", inputs->whole_workgroup)
        .set("discarded_lanes", report::lanes_to_json(result.discarded));
    json.set("reads", report::to_json(result.reads)).set("writes", report::to_json(result.writes));
    return device->disagrees ? kExitFinding : exit_code(result.ending);
  }

 private:
  Result<Inputs> load_inputs(const Shader& shader) const {
    Result<Inputs> inputs;
    if (!inputs_path_.empty()) {
      const auto parse = [&](const std::string& text) { return parse_inputs(text, inputs_path_, shader); };
      inputs = read_text_file(inputs_path_).and_then(parse);
    }
    if (!inputs || subgroup_size_ == 0) return inputs;
    // A full subgroup stays full at the new size.
    if (inputs->active == first_lanes(inputs->subgroup_size)) inputs->active.set();
    inputs->active &= first_lanes(subgroup_size_);
    inputs->subgroup_size = subgroup_size_;
    if (inputs->active.none()) return fail(cat(inputs_path_, ": no active lane is below ", subgroup_size_));
    return inputs;
  }

  std::string path_;
  std::string inputs_path_;
  int subgroup_size_ = 0;
  bool on_device_ = false;
  bool whole_workgroup_ = false;
  RunOptions run_;
  LoadOptions loading_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace lockstep::cli
