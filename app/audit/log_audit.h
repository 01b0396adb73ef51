// Audits the steps of a log of NIR as it is read, so that memory does not grow with the log.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "app/audit/auditor.h"
#include "app/audit/summary.h"
#include "ir/nir/log.h"

namespace lockstep::audit {

struct LogAudit {
  std::string path;
  std::string name;                   // What messages call it.
  std::vector<std::string> patterns;  // If there are any, a step's name must match one.
  uint64_t shard = 0;
  uint64_t shards = 1;
  int jobs = 1;
  bool lists_all = false;      // Each step gets an entry of its own, even one that needs no attention.
  bool keeps_refuted = false;  // For a report that shows their text.
  std::function<void(const Record&)> on_record = {};

  std::map<std::string, nir::Step> refuted = {};  // By the entry's path; only the first few.

  // A step's name is "STAGE-HASH/NUMBER/PASS", and its path the line of its print. Fails if the log has none.
  Result<> run(const Auditor& auditor, Summary& summary);
};

}  // namespace lockstep::audit
