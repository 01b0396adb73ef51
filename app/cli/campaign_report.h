// What `lockstep fuzz` shows of a campaign, while it runs and when it has ended.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/cli/command.h"
#include "app/cli/report_files.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/compiler/known_findings.h"

namespace lockstep::cli {

class CampaignReport {
 public:
  using Print = std::function<void(std::string_view)>;

  CampaignReport(const fuzz::CampaignOptions& campaign, std::string engine, KnownFindings known, Print print)
      : campaign_(campaign), engine_(std::move(engine)), known_(std::move(known)), print_(std::move(print)) {}

  // For a mode with an oracle that needs a Vulkan driver: its name, or why there is none.
  void set_driver(Result<std::string> driver) { driver_ = std::move(driver); }
  bool is_known(const fuzz::Finding& finding);
  void show_status(const fuzz::CampaignState& state);
  static void announce(const fuzz::CampaignState::Found& found);
  // Prints the summary, writes the reports, and returns the exit code.
  Result<int> conclude(const fuzz::CampaignState& state, const ReportFiles& files, Json& json);

 private:
  void show_finding(const fuzz::CampaignState::Found& found, Json& list, report::Report& report);
  void show_driver(const fuzz::CampaignState& state, Json& json, report::Report& report);

  const fuzz::CampaignOptions& campaign_;
  std::string engine_;
  KnownFindings known_;
  Print print_;
  std::vector<report::Series> series_ = {{"Speed: inputs per second"}, {"Coverage: edges reached"}};
  std::optional<Result<std::string>> driver_;
  uint64_t plotted_inputs_ = 0;
  double next_status_ = 10;
};

}  // namespace lockstep::cli
