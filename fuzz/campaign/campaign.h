// A campaign: workers that fuzz one corpus, and a supervisor that restarts them and turns failures into findings.
//
// Its directory holds its subject, corpus/, findings/NAME/, inbox/ (failures that await triage), unconfirmed/ and
// work/. Files appear whole or not at all, and an input leaves the inbox only once it is saved, so it can be ended at
// any moment.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/campaign/engine.h"
#include "fuzz/campaign/finding.h"

namespace lockstep::fuzz {

struct CampaignOptions {
  Settings settings;            // With the directory.
  std::vector<Engine> workers;  // One process each.
  Programs programs;
  double seconds = 60;
  uint64_t seed = 0;
  bool stop_at_first = false;
  bool minimize = false;  // The corpus, at the end.
  std::vector<std::string> seed_inputs;
};

struct CampaignState {
  struct Subject {
    std::string name;
    std::array<uint64_t, kCountNames.size()> counts;
  };
  struct Found {
    Finding finding;
    std::string directory;
    double seconds;  // Into the campaign.
    uint64_t hits;
    bool is_new;  // Otherwise an earlier run saved it, and it still fails.
  };

  double seconds = 0;
  uint64_t inputs = 0;
  uint64_t valid_inputs = 0;
  size_t corpus = 0;
  uint64_t edges = 0;  // Reached in the code under test; of a compiler, the new things that it has done.
  size_t restarts = 0;
  size_t unconfirmed = 0;     // Failures that did not happen again when they were replayed.
  size_t waiting = 0;         // Failures that are still in the inbox.
  bool has_compared = false;  // Otherwise it has tested nothing.
  std::vector<Subject> subjects;
  std::vector<Found> findings;
  std::string stopped;  // Why it could not go on, if it could not.
};

struct CampaignObserver {
  std::function<void(const CampaignState&)> on_status;  // About once a second.
  std::function<void(const CampaignState::Found&)> on_finding;
  std::function<bool()> cancelled;
  std::function<bool(const Finding&)> is_known;  // Such a finding is saved, but is not the first to stop at.
};

// Fails only if it cannot start.
Result<CampaignState> run_campaign(const CampaignOptions& options, const CampaignObserver& observer);

}  // namespace lockstep::fuzz
