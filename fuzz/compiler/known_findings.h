// The findings that are already known, so that an open bug elsewhere does not fail every audit and campaign.
//
//   lockstep known-findings 1
//   # KIND   CULPRIT                   SUBJECT
//   refuted  --simplify-instructions   terrain/*.frag.spv   # Fixed in their next release.
//   crash    *                         *
//
// The subject is the rest of the line: a shader's path in an audit, a finding's name in a campaign. `*` matches any
// text. A `#` after a blank may start a comment or be part of the subject, and the entry holds both ways.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep {

class KnownFindings {
 public:
  struct Entry {
    std::string kind;
    std::string culprit;
    std::string subject;  // Up to the first place where a comment may start.
    std::string rest;     // From there on.
    uint32_t line = 0;
    bool matched = false;

    bool names(std::string_view finding) const;
    std::string text() const { return kind + ' ' + culprit + ' ' + subject; }
  };

  static Result<KnownFindings> load(const std::string& path);
  static Result<KnownFindings> parse(std::string_view text, std::string_view path);
  // The line that would make this finding known. Its culprit is the guilty flag or pass, or empty if none is known.
  static std::string line_for(std::string_view kind, std::string_view culprit, std::string_view subject);

  // Whether an entry covers the finding. Those that do are no longer stale.
  bool match(std::string_view kind, std::string_view culprit, std::string_view subject);
  // The entries that have matched nothing.
  std::vector<Entry> stale() const;

 private:
  std::vector<Entry> entries_;
};

// Whether `pattern`, in which `*` stands for any text, matches all of `text`.
bool matches_pattern(std::string_view pattern, std::string_view text);

}  // namespace lockstep
