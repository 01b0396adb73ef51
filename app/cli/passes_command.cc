// `lockstep passes`: the registry, as a table.

#include "app/cli/command.h"
#include "app/report/table.h"
#include "passes/pipeline.h"
#include "passes/registry.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

std::vector<std::string> spell_values(const passes::Option& option) {
  std::vector<std::string> values;
  for (const int value : option.values) values.push_back(option.spell(value));
  return values;
}

Json to_json(const passes::Pass& pass) {
  Json options = Json::array();
  for (const passes::Option& option : pass.options) {
    options.push(Json::object({{"name", option.name},
                               {"summary", option.summary},
                               {"values", Json::array(spell_values(option))},
                               {"default", option.spell_default()}}));
  }
  return Json::object(
      {{"name", pass.name}, {"summary", pass.summary}, {"contract", pass.contract.name()}, {"options", options}});
}

std::string to_text(const passes::Pass& pass) {
  report::Table options;
  for (const passes::Option& option : pass.options) {
    options.push_back({cat(option.name, "=", join(spell_values(option), "|")),
                       cat(option.summary, " (default: ", option.spell_default(), ")")});
  }
  return cat(pass.name, " [", pass.contract.name(), "]\n  ", pass.summary, "\n", report::to_text(options, "    "));
}

class PassesCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  Result<int> run() override {
    Json list = Json::array();
    for (const passes::Pass& pass : passes::all_passes()) {
      print(to_text(pass));
      list.push(to_json(pass));
    }
    std::vector<std::string> steps;
    for (const passes::Step& step : passes::default_pipeline().steps) steps.push_back(to_string(step));
    print(cat("\nWithout -p, `lockstep opt` repeats these until nothing changes:\n  ", join(steps, ","), "\n"));
    json.set("passes", list).set("default_pipeline", Json::array(steps));
    return kExitOk;
  }
};

}  // namespace

std::unique_ptr<Command> make_passes_command() { return std::make_unique<PassesCommand>(); }

}  // namespace lockstep::cli
