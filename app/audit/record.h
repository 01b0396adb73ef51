// What an audit found out about one shader, in a form that crosses a pipe and keeps in the cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::audit {

struct Record {
  // One of the checker's; how the compiler failed: "crash", "hang", "failed" or "invalid"; "unreadable"; "skipped",
  // for a step that changes the interface; "unpaired"; "interrupted"; or "error", where Lockstep itself failed or was
  // asked to assume what cannot be.
  std::string verdict;
  std::string reason;
  std::string culprit;  // The guilty flag or pass, if one is known.
  std::string details;  // The counterexample, as text.
  double check_seconds = 0;
  double compiler_seconds = 0;
  bool changed = false;  // The compiler's output differs from its input.
  bool cached = false;
  std::string kind = {};  // Of a refutation.
  bool vacuous = false;
  std::string assumed = {};      // The names of the assumptions that applied to it, each followed by a newline.
  std::string parting = {};      // The opcode at which the runs of a refutation part.
  std::string kept = {};         // The folder with the two sides of the guilty step.
  std::string assumptions = {};  // What the verdict takes for granted, a line each.

  // Whether the compiler is at fault.
  bool is_finding() const;
  bool is_proved() const { return verdict == "proved"; }
};

std::string encode(const Record& record);
// The last of the records that `bytes` holds in a row. One that is cut short does not count.
std::optional<Record> decode(std::string_view bytes);
// The same, or what stands for the verdict of a process that died of this signal before it gave one.
Record decode_sent(std::string_view bytes, int signal);

}  // namespace lockstep::audit
