#include "ir/interp/compare/parting.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

constexpr size_t kShownLanes = 4;
constexpr int kNoEvent = -1;

// One component of what an event computed.
struct Origin {
  int event = kNoEvent;
  int component = 0;
};

struct Event {
  struct Source {
    Operand operand;
    int event;  // None for a constant.
  };

  const Instr* instr;
  Type type;
  std::vector<Source> sources;
  std::vector<std::pair<int, Bits>> lanes;      // The followed lane is first.
  std::array<Origin, kMaxComponents> stored{};  // For a load: what this lane had stored there.
};

class Record final : public Observer {
 public:
  explicit Record(int lane) : lane_(lane) {}

  void on_value(LaneDomain& domain, const Instr& instr, std::span<const Operand> sources, const Words& value) override {
    const int own = lane_ - domain.first_lane;
    if (own < 0 || own >= kMaxLanes || !has(domain.active, own)) return;
    Event event{&instr, instr.type.is_void() && !sources.empty() ? sources.back().type() : instr.type};
    for (const Operand& source : sources) {
      const auto latest = latest_.find(source.def);
      event.sources.push_back({source, latest != latest_.end() ? latest->second : kNoEvent});
    }
    for (const Lanes lanes : {only(own), domain.active & ~only(own)}) {
      for (const int lane : Each(lanes)) {
        if (event.lanes.size() == kShownLanes) break;
        Bits& bits = event.lanes.emplace_back(domain.first_lane + lane, Bits{}).second;
        for (int c = 0; c < event.type.components; ++c) bits[c] = domain.bits(value[c])[lane];
      }
    }
    latest_[&instr] = static_cast<int>(events_.size());
    events_.push_back(std::move(event));
  }

  void on_access(const Instr& instr, const Place& place, int lane, int component) override {
    if (lane != lane_) return;
    if (instr.op == Op::kLoad) {
      events_.back().stored[component] = last_store(place);
    } else {
      stores_[place] = {static_cast<int>(events_.size()) - 1, component};
    }
  }

  Origin last_store(const Place& place) const {
    const auto store = stores_.find(place);
    return store != stores_.end() ? store->second : Origin{};
  }

  const Event& event(Origin origin) const { return events_[origin.event]; }
  uint64_t bits(Origin origin) const { return event(origin).lanes[0].second[origin.component]; }

  // Where a source of `origin` got the component that `origin` reads.
  Origin source(Origin origin, size_t index) const {
    const Event::Source& source = event(origin).sources[index];
    return {source.event, source.operand.swizzle[source.operand.components == 1 ? 0 : origin.component]};
  }

  // Goes back through everything that only copies, as far as a value that was computed.
  Origin skip_copies(Origin origin) const {
    for (Origin earlier = origin; earlier.event != kNoEvent; earlier = copied_from(origin)) origin = earlier;
    return origin;
  }

 private:
  Origin copied_from(Origin origin) const {
    const Event& copy = event(origin);
    const Instr& instr = *copy.instr;
    Origin from;
    if (instr.op == Op::kLoad) from = copy.stored[origin.component];
    if (instr.op == Op::kStore) from = source(origin, copy.sources.size() - 1);
    if (instr.op == Op::kVec) from = source(origin, origin.component);
    if (instr.op == Op::kMov || instr.op == Op::kPhi || instr.op == Op::kParam || instr.op == Op::kBitcast ||
        (instr.op == Op::kCall && instr.callee->has_body()))
      from = source(origin, 0);
    return from.event != kNoEvent && bits(from) == bits(origin) ? from : Origin{};
  }

  int lane_;
  std::vector<Event> events_;
  std::unordered_map<const Instr*, int> latest_;
  std::map<Place, Origin> stores_;
};

// Moves both origins to a pair of their sources that differ, if the instructions are alike and there is one.
bool step_back(const Record& before, const Record& after, Origin& left, Origin& right) {
  const Event& a = before.event(left);
  const Event& b = after.event(right);
  if (a.instr->op != b.instr->op || a.sources.size() != b.sources.size()) return false;
  std::optional<std::pair<Origin, Origin>> earliest;
  int differing = 0;
  bool alike = true;
  for (size_t i = 0; i < a.sources.size(); ++i) {
    const Origin from_a = before.skip_copies(before.source(left, i));
    const Origin from_b = after.skip_copies(after.source(right, i));
    if (from_a.event == kNoEvent || from_b.event == kNoEvent || before.bits(from_a) == after.bits(from_b)) continue;
    const Event& first = before.event(from_a);
    const Event& second = after.event(from_b);
    if (first.type.scalar() != second.type.scalar()) return false;
    ++differing;
    alike &= first.instr->op == second.instr->op && first.instr->op != Op::kLoad;
    if (!earliest || from_b.event < earliest->second.event) earliest = {from_a, from_b};
  }
  // Sources that were regrouped or swapped do not correspond.
  if (!earliest || (differing > 1 && !alike)) return false;
  std::tie(left, right) = *earliest;
  return true;
}

}  // namespace

std::optional<Counterexample::Parting> find_parting(Comparer& comparer, int lane) {
  if (!comparer.first_place()) return std::nullopt;
  Record before(lane);
  Record after(lane);
  comparer.observe(before, after);
  Origin left = before.skip_copies(before.last_store(*comparer.first_place()));
  Origin right = after.skip_copies(after.last_store(*comparer.first_place()));
  if (left.event == kNoEvent || right.event == kNoEvent) return std::nullopt;
  while (step_back(before, after, left, right)) {
  }

  const Event& a = before.event(left);
  const Event& b = after.event(right);
  Counterexample::Parting parting{std::string(trim(print_instruction(*b.instr))), a.instr->location, b.instr->location};
  const std::string name = b.type.components > 1 ? cat("component ", "xyzw"[right.component]) : "value";
  for (const auto& [shown, bits] : b.lanes) {
    const auto other = std::ranges::find(a.lanes, shown, &std::pair<int, Bits>::first);
    if (other == a.lanes.end()) continue;
    parting.lanes.push_back(
        {name, shown, {a.type.scalar(), other->second[left.component]}, {b.type.scalar(), bits[right.component]}});
  }
  std::ranges::sort(parting.lanes, {}, &Observation::lane);
  return parting;
}

}  // namespace lockstep::interp
