#include "fuzz/compiler/known_findings.h"

#include <algorithm>

#include "support/files.h"
#include "support/strings.h"

namespace lockstep {
namespace {

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trim(line.substr(word.size()));
  return word;
}

// Where the blanks before the first `#` that follows one begin, or else the end.
size_t start_of_comment(std::string_view line, size_t from = 0) {
  const size_t mark = std::min(line.find(" #", from), line.find("\t#", from));
  return mark == std::string_view::npos ? line.size() : line.find_last_not_of(" \t", mark) + 1;
}

Result<> check_header(std::string_view line, const std::string& place) {
  line = line.substr(0, start_of_comment(line));
  if (take_word(line) != "lockstep" || take_word(line) != "known-findings" || line.empty()) {
    return fail(cat(place, ": a file of known findings starts with 'lockstep known-findings 1'"));
  }
  if (line != "1") return fail(cat(place, ": this Lockstep reads version 1 of known findings, not ", line));
  return {};
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view text) {
  const size_t first = pattern.find('*');
  if (first == std::string_view::npos) return pattern == text;
  const size_t last = pattern.rfind('*');
  if (!text.starts_with(pattern.substr(0, first))) return false;
  text.remove_prefix(first);
  for (const std::string_view piece : split(pattern.substr(first, last - first), '*')) {
    const size_t at = text.find(piece);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + piece.size());
  }
  return text.ends_with(pattern.substr(last + 1));
}

bool KnownFindings::Entry::names(std::string_view finding) const {
  const std::string line = subject + rest;
  for (size_t end = subject.size();; end = start_of_comment(line, line.find('#', end))) {
    if (matches_pattern(std::string_view(line).substr(0, end), finding)) return true;
    if (end == line.size()) return false;
  }
}

Result<KnownFindings> KnownFindings::load(const std::string& path) {
  return read_text_file(path).and_then([&](const std::string& text) { return parse(text, path); });
}

Result<KnownFindings> KnownFindings::parse(std::string_view text, std::string_view path) {
  KnownFindings known;
  bool has_header = false;
  uint32_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    const std::string place = cat(path, ':', ++number);
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (!std::exchange(has_header, true)) {
      if (Result<> header = check_header(line, place); !header) return std::unexpected(header.error());
      continue;
    }
    const std::string_view kind = take_word(line);
    const std::string_view culprit = take_word(line);
    if (line.empty()) return fail(cat(place, ": expected KIND CULPRIT SUBJECT, as in 'refuted * sky.frag.spv'"));
    const size_t end = start_of_comment(line);
    known.entries_.push_back({std::string(kind), std::string(culprit), std::string(line.substr(0, end)),
                              std::string(line.substr(end)), number});
  }
  return known;
}

std::string KnownFindings::line_for(std::string_view kind, std::string_view culprit, std::string_view subject) {
  Entry entry{std::string(kind), culprit.empty() ? "*" : std::string(culprit), std::string(subject)};
  for (std::string* word : {&entry.kind, &entry.culprit}) std::ranges::replace(*word, ' ', '*');
  std::ranges::replace_if(entry.subject, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '*');
  return entry.text();
}

bool KnownFindings::match(std::string_view kind, std::string_view culprit, std::string_view subject) {
  bool any = false;
  for (Entry& entry : entries_) {
    if (matches_pattern(entry.kind, kind) && matches_pattern(entry.culprit, culprit) && entry.names(subject)) {
      any = entry.matched = true;
    }
  }
  return any;
}

std::vector<KnownFindings::Entry> KnownFindings::stale() const {
  std::vector<Entry> unmatched = entries_;
  std::erase_if(unmatched, [](const Entry& entry) { return entry.matched; });
  return unmatched;
}

}  // namespace lockstep
