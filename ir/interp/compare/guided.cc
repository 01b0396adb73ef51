// An input is a fill with some values given. A run that BEFORE does not finish is kept too if it got somewhere new, as
// one more change may mend it; and so is one whose difference was excused, as the next may be plainer.
#include "ir/interp/compare/guided.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "ir/interp/compare/comparer.h"
#include "ir/interp/compare/probe.h"
#include "ir/interp/compare/trials.h"
#include "ir/interp/machine/fill.h"

namespace lockstep {

using interp::Probe;
using interp::World;

class GuidedSearch::State {
 public:
  State(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed)
      : before_(before),
        options_(options),
        comparer_(before, after, options_),
        random_(seed),
        fuel_(options.fuel),
        least_fuel_(options.fuel) {
    for (const Shader* shader : {&before, &after}) survey_.add(*shader, true);
  }

  std::optional<Counterexample> run(uint64_t effort) {
    for (const uint64_t end = comparer_.effort() + effort; comparer_.effort() < end && !tally.found;) attempt(next());
    return std::exchange(tally.found, std::nullopt);
  }

  uint64_t last_fuel() const { return options_.fuel; }

  std::deque<Inputs> suggested;
  Search tally;

 private:
  static constexpr size_t kMostReads = 192;
  static constexpr size_t kMostGiven = 256;
  static constexpr uint64_t kMostWork = 4'000'000;  // Fuel times lanes.

  struct Entry {
    Inputs inputs;
    std::vector<World::Read> settings = {};  // What it read that all lanes share, and so may decide what they do.
    std::vector<World::Read> data = {};      // Some of the rest.
    std::vector<Probe::Stuck> stuck = {};
    uint64_t cost = 0;
    uint64_t spent = 0;  // On the inputs that were made of it.
  };

  Inputs next() {
    parent_.reset();
    if (!suggested.empty() && random_.chance(50)) {
      Inputs inputs = std::move(suggested.front());
      suggested.pop_front();
      // A model says nothing of the values that the difference has to pass through.
      inputs.fill = Fill::kUnit;
      inputs.seed = random_.next();
      return inputs;
    }
    // New starts get a share of the effort, not of the runs, as they may be far dearer than the entries.
    const bool is_due = spent_afresh_ * (runs_ < 40 ? 2 : 5) <= comparer_.effort();
    if (entries_.empty() || is_due) return fresh();
    // Of a few, the one that has had least: new entries, and cheap ones, get their turn soon.
    parent_ = random_.below(entries_.size());
    for (int i = 0; i < 3; ++i) {
      const size_t other = random_.below(entries_.size());
      if (entries_[other].spent + entries_[other].cost < entries_[*parent_].spent + entries_[*parent_].cost)
        parent_ = other;
    }
    const Entry& parent = entries_[*parent_];
    Inputs inputs = parent.inputs;
    do {
      change(inputs, parent);
    } while (random_.chance(45));
    return inputs;
  }

  // As an application would give them: sizes that are not zero, buffers that are long enough, constants as declared.
  Inputs fresh() {
    constexpr std::array kFills = {Fill::kUnit,  Fill::kUnit,   Fill::kUnit, Fill::kTypical,
                                   Fill::kSmall, Fill::kSparse, Fill::kTiny};
    Inputs inputs =
        interp::trial_inputs(before_, survey_, options_, random_.next(), static_cast<int>(random_.below(600)));
    if (random_.chance(15)) return inputs;
    inputs.fill = random_.pick(kFills);
    inputs.helpers = 0;
    inputs.texel_wave = survey_.has_textures && inputs.fill != Fill::kSparse && random_.chance(70);
    inputs.default_length =
        survey_.sees_lengths && random_.chance(85) ? 1 + random_.below(random_.chance(70) ? 3 : 40) : low_bits(31);
    if (random_.chance(75)) inputs.palette.clear();
    if (random_.chance(30)) {
      for (const uint64_t size : {1, 2, 4, 32, 64, 256}) inputs.palette.push_back({kI32, size << random_.below(2)});
    }
    if (survey_.shares_memory && random_.chance(80)) {
      interp::run_whole_workgroup(inputs, before_, options_, random_.chance(70) ? 32 : inputs.subgroup_size);
    } else if (!survey_.sees_lanes && random_.chance(80)) {
      inputs.whole_workgroup = false;
      inputs.active = 1;
      // Away from the edges of the dispatch.
      for (uint64_t axis = 0; before_.stage == Stage::kCompute && axis < 3 && random_.chance(70); ++axis)
        inputs.values[{"in.GlobalInvocationId", 4 * axis}] = {kI32, random_.below(6)};
    }
    const bool as_declared = random_.chance(50);
    for (const auto& variable : before_.variables()) {
      if (variable->storage != Storage::kSpec || variable->pinned || !options_.assumptions.pins.empty() || !as_declared)
        continue;
      inputs.values[{variable->space()}] = {variable->type.value, variable->default_value};
    }
    return inputs;
  }

  void change(Inputs& inputs, const Entry& parent) {
    const uint32_t kind = random_.below(100);
    if (kind < 10) {
      inputs.seed = random_.next();
      inputs.texel_seed = random_.below(1000);
    } else if (kind < 18) {
      // The same settings, on other data.
      for (const World::Read& read : parent.settings) {
        if (!read.value.type.is_float()) inputs.values.try_emplace(address_of(read), read.value);
      }
      inputs.seed = random_.next();
      inputs.fill = static_cast<Fill>(1 + random_.below(static_cast<uint32_t>(Fill::kTiny)));
    } else if (kind < 22) {
      const Inputs other = fresh();
      std::tie(inputs.subgroup_size, inputs.active, inputs.whole_workgroup, inputs.texel_wave) =
          std::tie(other.subgroup_size, other.active, other.whole_workgroup, other.texel_wave);
    } else if (kind < 24 && survey_.sees_lengths) {
      inputs.default_length = 1 + random_.below(4);
    } else if (kind < 27) {
      for (const auto& [address, value] : random_.pick(entries_).inputs.values) {
        if (random_.chance(50) && inputs.values.size() < kMostGiven) inputs.values[address] = value;
      }
    } else if (kind < 55 && !parent.stuck.empty()) {
      aim(inputs, parent, random_.pick(parent.stuck));
    } else if (kind >= 96) {
      cancel(inputs, parent);
    } else if (const World::Read* read = pick_read(parent)) {
      const Scalar value{read->value.type, changed(read->value)};
      inputs.values[address_of(*read)] = value;
      if (random_.chance(15)) spread(inputs, parent, *read, value);
    }
  }

  // Moves some input by the gap between a comparison's operands, or scales it by their ratio. One that is an operand
  // itself becomes the other.
  void aim(Inputs& inputs, const Entry& parent, Probe::Stuck stuck) {
    if (random_.chance(50)) std::swap(stuck.left, stuck.right);
    const World::Read* chosen = nullptr;
    uint32_t matches = 0;
    for (const std::vector<World::Read>* reads : {&parent.settings, &parent.data}) {
      for (const World::Read& read : *reads) {
        if (read.value == stuck.left && random_.below(++matches) == 0) chosen = &read;
      }
    }
    if (chosen == nullptr || random_.chance(25)) chosen = pick_read(parent);
    if (chosen == nullptr) return;
    const Type type = chosen->value.type;
    const auto number = [](Scalar value) { return interp::to_number(value, false); };
    const double beyond = static_cast<double>(random_.below(3)) - 1;
    double wanted = number(chosen->value) + (number(stuck.right) - number(stuck.left));
    if (chosen->value != stuck.left && random_.chance(50) && number(stuck.left) != 0)
      wanted = number(chosen->value) * number(stuck.right) / number(stuck.left);
    wanted += type.is_float() ? beyond * 0.125 * (std::abs(wanted) + (wanted == 0 ? 1 : 0)) : beyond;
    inputs.values[address_of(*chosen)] = {type, interp::from_number(wanted, type)};
  }

  // Two large floats that cancel. They absorb what is added to either first, so the grouping of a sum shows.
  void cancel(Inputs& inputs, const Entry& parent) {
    const World::Read* first = pick_read(parent);
    const World::Read* second = pick_read(parent);
    if (first == nullptr || !first->value.type.is_float() || first->value.type != second->value.type) return;
    const Type type = first->value.type;
    const uint64_t large = interp::from_number(std::ldexp(1.0, type.bits - 2), type);
    inputs.values[address_of(*first)] = {type, large};
    inputs.values[address_of(*second)] = {type, large ^ sign_bit(type.bits)};
  }

  // To the rest of a vector or a row, so that a colour becomes black, or a matrix loses an axis.
  void spread(Inputs& inputs, const Entry& parent, const World::Read& first, Scalar value) {
    for (const std::vector<World::Read>* reads : {&parent.settings, &parent.data}) {
      for (const World::Read& read : *reads) {
        const bool is_beside =
            read.place.space == first.place.space && read.place.offset / 16 == first.place.offset / 16;
        if (is_beside && read.value.type == value.type) inputs.values[address_of(read)] = value;
      }
    }
  }

  const World::Read* pick_read(const Entry& parent) {
    const bool of_settings = !parent.settings.empty() && (parent.data.empty() || random_.chance(70));
    const std::vector<World::Read>& reads = of_settings ? parent.settings : parent.data;
    return reads.empty() ? nullptr : &random_.pick(reads);
  }

  uint64_t changed(Scalar value) {
    const Type type = value.type;
    const double x = interp::to_number(value, false);
    const uint32_t kind = type.is_bool() ? 0 : random_.below(8);
    if (kind == 0)
      return type.is_bool() ? value.bits ^ 1
                            : interp::fill_value(Fill::kMixed, type, random_.next(), survey_.constants);
    if (kind == 1) return interp::from_number(random_.below(3), type);
    if (kind == 2)
      return interp::from_number(std::ldexp(1.0, static_cast<int>(random_.below(type.is_float() ? 8 : 14))), type);
    if (kind == 3) return interp::from_number(x + (random_.chance(50) ? 1 : -1), type);
    if (kind == 4) return interp::from_number(std::ldexp(x, static_cast<int>(random_.below(11)) - 5), type);
    if (kind == 5 && type.is_float()) return value.bits ^ sign_bit(type.bits);
    return interp::fill_value(kind == 6 ? Fill::kTypical : Fill::kUnit, type, random_.next());
  }

  // A lane's own input is given to all lanes, since they may be others next time.
  Address address_of(const World::Read& read) {
    Address address = comparer_.world().interface().address_of(read.place);
    if (random_.chance(50) && !address.space.contains("Invocation")) address.lane = kAllLanes;
    return address;
  }

  void attempt(Inputs inputs) {
    ++runs_;
    const uint64_t lanes = inputs.whole_workgroup ? interp::invocations_of(before_) : inputs.active.count();
    options_.fuel = std::max(least_fuel_, std::min(fuel_, kMostWork / std::max<uint64_t>(lanes, 1)));
    const uint64_t start = comparer_.effort();
    for (Probe& probe : probes_) probe.begin_run();
    Comparison comparison = comparer_.compare(inputs, probes_.data(), &probes_[1]);
    const uint64_t cost = comparer_.effort() - start;
    (parent_ ? entries_[*parent_].spent : spent_afresh_) += cost;

    const bool has_answer = comparison.outcome != Comparison::Outcome::kNoAnswer;
    bool is_new = probes_[0].end_run(has_answer);
    is_new = probes_[1].end_run(has_answer) || is_new;
    // Runs without an answer teach nothing, so they would all look new.
    const bool is_rare = !comparison.reason.empty() && random_.below(++(has_answer ? excused_ : failed_)) < 6;
    const bool keeps = has_answer ? is_new || is_rare : is_new && is_rare;
    const bool ran_out = comparison.before_ending == Ending::kOutOfFuel;
    tally.add(std::move(comparison));
    // Where hardly a run ends, the shader needs more fuel, and not other inputs.
    if (ran_out && tally.out_of_fuel > 2 + (4 * tally.answered)) fuel_ = std::min(2 * fuel_, kMostWork);
    if (keeps && inputs.values.size() <= kMostGiven) keep(std::move(inputs), cost);
  }

  void keep(Inputs inputs, uint64_t cost) {
    Entry entry{.inputs = std::move(inputs), .cost = cost};
    const interp::Interface& interface = comparer_.world().interface();
    std::array<uint32_t, 2> seen{};
    for (const World::Read& read : comparer_.world().reads()) {
      const interp::Space& space = interface.space(read.place.space);
      const bool is_setting =
          !space.array && (!space.per_lane || (!read.value.type.is_float() && read.place.lane == 0));
      std::vector<World::Read>& reads = is_setting ? entry.settings : entry.data;
      if (const uint32_t at = random_.below(++seen[is_setting ? 1 : 0]); reads.size() < kMostReads) {
        reads.push_back(read);
      } else if (at < kMostReads) {
        reads[at] = read;
      }
    }
    for (const Probe& probe : probes_) entry.stuck.append_range(probe.stuck());
    entries_.push_back(std::move(entry));
  }

  const Shader& before_;
  CompareOptions options_;
  interp::Comparer comparer_;
  Random random_;
  uint64_t fuel_;
  uint64_t least_fuel_;
  interp::Survey survey_;
  std::array<Probe, 2> probes_;
  std::vector<Entry> entries_;
  std::optional<size_t> parent_;
  uint64_t spent_afresh_ = 0;
  int runs_ = 0;
  uint32_t excused_ = 0;
  uint32_t failed_ = 0;
};

GuidedSearch::GuidedSearch(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed)
    : state_(std::make_unique<State>(before, after, options, seed)) {}
GuidedSearch::~GuidedSearch() = default;

void GuidedSearch::suggest(const Inputs& inputs) { state_->suggested.push_back(inputs); }
std::optional<Counterexample> GuidedSearch::run(uint64_t effort) { return state_->run(effort); }
uint64_t GuidedSearch::fuel() const { return state_->last_fuel(); }
const Search& GuidedSearch::tally() const { return state_->tally; }

}  // namespace lockstep
