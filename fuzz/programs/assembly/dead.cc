// Dead code in a listing.
#include <algorithm>
#include <map>
#include <set>

#include "fuzz/programs/assembly/listing.h"

namespace lockstep::fuzz::assembly {
namespace {

using Ids = std::set<std::string>;
using Graph = std::map<std::string, Ids>;

Ids reached_from(Ids roots, const Graph& graph) {
  for (std::vector<std::string> work(roots.begin(), roots.end()); !work.empty();) {
    const auto edges = graph.find(work.back());
    work.pop_back();
    if (edges == graph.end()) continue;
    for (const std::string& next : edges->second) {
      if (roots.insert(next).second) work.push_back(next);
    }
  }
  return roots;
}

Graph branches_of(const Listing& listing) {
  Graph targets;
  std::string block;
  for (const Line& line : listing.lines) {
    if (line.is("Label")) block = line.result;
    if (line.is_branch()) targets[block].insert_range(line.operands);
  }
  return targets;
}

// A merge block or a continue target has to stay even so. It is emptied.
void remove_blocks(Listing& listing) {
  Ids entries;
  for (size_t i = 1; i < listing.lines.size(); ++i) {
    if (listing.lines[i].is("Label") && listing.lines[i - 1].opcode.starts_with("Function"))
      entries.insert(listing.lines[i].result);
  }
  const Ids reached = reached_from(entries, branches_of(listing));
  std::map<std::string, Line> stubs;
  std::string block;
  for (const Line& line : listing.lines) {
    if (line.is("Label")) block = line.result;
    if (!line.is_any({"LoopMerge", "SelectionMerge"}) || !reached.contains(block)) continue;
    stubs.try_emplace(line.operands[0], "", "Unreachable");
    if (line.is("LoopMerge")) stubs[line.operands[1]] = {"", "Branch", {block}};
  }
  bool is_dead = false;
  for (Line& line : std::exchange(listing.lines, {})) {
    if (line.is_any({"Label", "FunctionEnd"})) is_dead = line.is("Label") && !reached.contains(line.result);
    if (is_dead && line.is("Label") && stubs.contains(line.result))
      listing.lines.append_range(std::array{line, stubs[line.result]});
    if (!is_dead) listing.lines.push_back(std::move(line));
  }
}

void mend_phis(Listing& listing) {
  Graph targets = branches_of(listing);
  Ids defined;
  for (const Line& line : listing.lines) defined.insert(line.result);
  std::vector<std::pair<std::string, std::string>> lost;  // Values with their types.
  std::string block;
  for (Line& line : listing.lines) {
    if (line.is("Label")) block = line.result;
    for (size_t i = line.is("Phi") ? line.operands.size() : 0; i > 2; i -= 2) {
      const auto pair = line.operands.begin() + static_cast<ptrdiff_t>(i) - 2;
      if (!targets[pair[1]].contains(block)) {
        line.operands.erase(pair, pair + 2);
      } else if (!defined.contains(pair[0])) {
        lost.emplace_back(pair[0], line.operands[0]);
      }
    }
  }
  for (const auto& [value, type] : lost) listing.replace_uses(value, listing.global("ConstantNull", {type}));
}

bool has_effect(const Line& line) {
  return line.result.empty() || line.opcode.starts_with("Atomic") || line.opcode.starts_with("Report") ||
         line.opcode.starts_with("RayQuery") || line.is_any({"FunctionCall", "Label", "FunctionParameter"}) ||
         (line.is("ExtInst") && (line.operands[2] == "Modf" || line.operands[2] == "Frexp"));
}

}  // namespace

void remove_unreachable(Listing& listing) {
  remove_blocks(listing);
  mend_phis(listing);
}

// A function needs its effects, and anything needs its operands.
void remove_unused(Listing& listing) {
  Graph needs;
  std::string function;
  for (const Line& line : listing.lines) {
    if (line.is("Function")) function = line.result;
    if (line.is("Decorate") && line.operands.back() == "WorkgroupSize") needs[""].insert(line.operands[0]);
    if (line.is_annotation()) continue;
    needs[line.result.empty() ? function : line.result].insert_range(
        std::span(line.operands).first(line.is("EntryPoint") ? 2 : line.operands.size()));
    if (has_effect(line) && !line.result.empty()) needs[function].insert(line.result);
  }
  const Ids live = reached_from({""}, needs);
  function.clear();
  for (Line& line : std::exchange(listing.lines, {})) {
    if (line.is("Function")) function = line.result;
    if (line.is("EntryPoint"))
      std::erase_if(line.operands, [&](const std::string& id) { return id[0] == '%' && !live.contains(id); });
    if (live.contains(function) && live.contains(line.is_annotation() ? line.operands[0] : line.result))
      listing.lines.push_back(std::move(line));
  }
}

}  // namespace lockstep::fuzz::assembly
