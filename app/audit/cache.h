// Verdicts kept between audits, one small file each. A key covers all that a verdict depends on, so nothing expires.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "app/audit/record.h"

namespace lockstep::audit {

// In hex.
std::string sha256(std::string_view bytes);

class Cache {
 public:
  // One that keeps nothing.
  Cache() = default;
  // Its keys also cover `settings`, and this very build of Lockstep. Where it cannot write, it keeps nothing.
  Cache(std::string directory, std::string_view settings);
  // Under $XDG_CACHE_HOME or ~/.cache; empty if neither is set.
  static std::string default_directory();

  std::string key(std::initializer_list<std::string_view> contents) const;
  std::optional<Record> find(const std::string& key) const;
  void keep(const std::string& key, const Record& record) const;

 private:
  std::string directory_;
  std::string salt_;
};

}  // namespace lockstep::audit
