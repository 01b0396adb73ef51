// Shrinks a counterexample greedily: each simplification is kept if the shaders still differ.
#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/interp/compare/comparer.h"
#include "ir/interp/compare/parting.h"
#include "support/clock.h"

namespace lockstep {
namespace interp {
namespace {

// Instructions, weighted by lanes, that shrinking may spend.
constexpr uint64_t kBudget = 6'000'000;

// A longer run is not recorded to find where the two part.
constexpr uint64_t kLongestRecord = 2'000'000;

// Simpler values than this one, the simplest first.
std::vector<uint64_t> simpler_values(Scalar value) {
  const int bits = value.type.bits;
  std::vector<uint64_t> values;
  if (value.type.is_float()) {
    const double x = to_double(value.bits, bits);
    for (const double plain : {1.0, 2.0, -1.0, 0.5, 3.0, std::round(x), std::round(x * 4) / 4, 0.1, 2049.0,
                               std::round(x * 10) / 10, std::round(x * 100) / 100, std::round(x * 1000) / 1000})
      values.push_back(from_double(plain, bits));
  } else if (value.type.is_int()) {
    values = {1, 2, 3, 4, 5, 6, 7, 8, 255, low_bits(bits), sign_bit(bits)};
  }
  values.erase(std::ranges::find(values, value.bits), values.end());
  return values;
}

class Shrinker {
 public:
  Shrinker(const Shader& before, const Shader& after, const CompareOptions& options, Counterexample start,
           double seconds)
      : comparer_(before, after, options),
        options_(options),
        best_(std::move(start)),
        deadline_(monotonic_seconds() + seconds) {}

  Counterexample run() {
    const double start = monotonic_seconds();
    if (start > deadline_ || !attempt(Inputs(best_.inputs))) return best_;
    // Finishing takes a run or two, and so may the attempt that is under way.
    deadline_ -= 4 * (monotonic_seconds() - start);
    if (monotonic_seconds() > deadline_) return best_;
    drop_lanes();
    make_explicit();
    for (int round = 0; round < 2; ++round) {
      move_to_first_lane();
      drop_values();
      drop_lanes();
      simplify_values();
    }
    drop_values();
    drop_settings();
    finish();
    return best_;
  }

 private:
  Lanes active() const { return to_lanes(best_.inputs.active) & first_lanes(best_.inputs.subgroup_size); }

  bool is_spent() const { return spent_ > kBudget || monotonic_seconds() > deadline_; }

  bool attempt(const Inputs& inputs) {
    if (is_spent()) return false;
    Comparison comparison = comparer_.compare(inputs);
    spent_ += inputs.values.size() + (comparer_.steps() * (1 + (inputs.active.count() / 8)));
    if (comparison.outcome != Comparison::Outcome::kDifferent) return false;
    best_ = std::move(comparison.counterexample);
    return true;
  }

  template <typename Change>
  bool attempt_change(Change change) {
    if (is_spent()) return false;
    Inputs inputs = best_.inputs;
    change(inputs);
    return attempt(inputs);
  }

  bool attempt_lanes(Lanes lanes) {
    return lanes != 0 && lanes != active() && attempt_change([&](Inputs& inputs) { inputs.active = to_mask(lanes); });
  }

  void drop_lanes() {
    const auto one_subgroup = [](Inputs& inputs) { inputs.whole_workgroup = false; };
    if (best_.inputs.whole_workgroup) attempt_change(one_subgroup);
    if (best_.inputs.whole_workgroup) return;
    if (!best_.differences.empty()) attempt_lanes(only(best_.differences.front().lane));
    for (int span = best_.inputs.subgroup_size / 2; span > 0; span /= 2) {
      for (int first = best_.inputs.subgroup_size - span; first >= 0; first -= span)
        attempt_lanes(active() & ~(first_lanes(span) << first));
    }
    for (int size = options_.min_subgroup_size; size < best_.inputs.subgroup_size; size *= 2) {
      if (highest(active()) < size) attempt_change([&](Inputs& inputs) { inputs.subgroup_size = size; });
    }
  }

  // Replaces the fill by the values that were read from it.
  void make_explicit() {
    const Inputs start = best_.inputs;
    comparer_.compare(start);
    Inputs inputs = start;
    inputs.fill = Fill::kZero;
    inputs.palette.clear();
    inputs.values.clear();
    for (const auto& [place, value] : comparer_.world().reads())
      inputs.values[comparer_.world().interface().address_of(place)] = value;
    spent_ = std::min(spent_, kBudget / 2);
    attempt(inputs);
  }

  // Lanes have their own inputs, and by way of their ids their own elements of run-time arrays. Move both down.
  void move_to_first_lane() {
    const Interface& interface = comparer_.world().interface();
    for (const int shift : {lowest(active()), lowest(active()) & ~3}) {
      if (shift == 0 || shift > lowest(active()) || best_.inputs.whole_workgroup) continue;
      attempt_change([&](Inputs& inputs) {
        inputs.active >>= shift;
        inputs.helpers >>= shift;
        std::map<Address, Scalar> moved;
        for (const auto& [from, value] : inputs.values) {
          Address address = from;
          if (address.lane != kAllLanes && address.lane < shift) continue;
          if (address.lane != kAllLanes) address.lane -= shift;
          if (const auto space = interface.find_space(address.space))
            address.offset = earlier_element(interface.space(*space).variables.front()->type, address.offset, shift);
          moved[address] = value;
        }
        inputs.values = std::move(moved);
      });
    }
  }

  static uint64_t earlier_element(const DataType& type, uint64_t offset, int count) {
    const DataType& last = type.shape == DataType::Shape::kStruct && !type.parts.empty() ? type.parts.back() : type;
    if (last.shape != DataType::Shape::kArray || last.length != 0) return offset;
    return offset >= last.offset + (count * last.stride) ? offset - (count * last.stride) : offset;
  }

  std::vector<Address> addresses() const {
    std::vector<Address> all;
    for (const auto& [address, value] : best_.inputs.values) all.push_back(address);
    return all;
  }

  void drop_values() {
    if (best_.inputs.fill != Fill::kZero) return;
    const std::vector<Address> all = addresses();
    for (size_t span = std::bit_ceil(all.size()); span > 0; span /= 2) {
      for (size_t first = 0; first < all.size(); first += span) {
        const auto part = std::span(all).subspan(first, std::min(span, all.size() - first));
        if (std::ranges::none_of(part, [&](const Address& address) { return best_.inputs.values.contains(address); }))
          continue;
        attempt_change([&](Inputs& inputs) {
          for (const Address& address : part) inputs.values.erase(address);
        });
      }
    }
  }

  void simplify_values() {
    for (const Address& address : addresses()) {
      // A run gives back only the inputs that can happen, which need not be all that it was given.
      const auto current = [&] {
        const auto found = best_.inputs.values.find(address);
        return found != best_.inputs.values.end() ? found->second : Scalar{};
      };
      const Scalar value = current();
      const auto attempt_value = [&](uint64_t bits) {
        return attempt_change([&](Inputs& inputs) { inputs.values[address] = {value.type, bits}; });
      };
      if (value.bits == 0) continue;
      for (const uint64_t simpler : simpler_values(value)) {
        if (attempt_value(simpler)) break;
      }
      uint64_t high = current().bits;
      if (!value.type.is_int() || high <= 8 || high >= sign_bit(value.type.bits)) continue;
      // The least trip count, say, if all larger ones differ too.
      uint64_t low = 8;
      while (high - low > 1) {
        const uint64_t middle = low + ((high - low) / 2);
        (attempt_value(middle) ? high : low) = middle;
      }
    }
  }

  void drop_settings() {
    const Inputs plain;
    if (best_.inputs.fill == Fill::kZero && !attempt_change([](Inputs& inputs) { inputs.seed = 0; })) return;
    if (best_.inputs.texel_seed != 0) attempt_change([](Inputs& inputs) { inputs.texel_seed = 0; });
    if (best_.inputs.helpers.any()) attempt_change([](Inputs& inputs) { inputs.helpers = 0; });
    if (best_.inputs.lenient_non_uniform) attempt_change([](Inputs& inputs) { inputs.lenient_non_uniform = false; });
    if (best_.inputs.texel_grid) attempt_change([](Inputs& inputs) { inputs.texel_grid = false; });
    if (best_.inputs.texel_wave) attempt_change([](Inputs& inputs) { inputs.texel_wave = false; });
    if (best_.inputs.buffers_overlap) attempt_change([](Inputs& inputs) { inputs.buffers_overlap = false; });
    if (best_.inputs.default_length != plain.default_length)
      attempt_change([&](Inputs& inputs) { inputs.default_length = plain.default_length; });
  }

  // Lists all that was read and is not 0: also defaults of specialisation constants, and values that a range forced.
  void finish() {
    const Inputs inputs = best_.inputs;
    comparer_.compare(inputs);
    const Interface& interface = comparer_.world().interface();
    std::vector<World::Read> reads = comparer_.world().reads();
    std::ranges::sort(reads, {}, [](const World::Read& read) {
      return std::tuple(read.place.space, read.place.offset, read.place.lane);
    });
    for (const auto& [place, value] : reads) {
      const Address address = interface.address_of(place);
      if (value.bits == 0 && !inputs.values.contains(address) && inputs.fill == Fill::kZero) continue;
      best_.inputs.values[address] = value;
      best_.given.push_back({interface.name_of(place), place.lane, value});
    }
    if (!best_.differences.empty() && comparer_.steps() < kLongestRecord)
      best_.parting = find_parting(comparer_, best_.differences.front().lane);
  }

  Comparer comparer_;
  const CompareOptions& options_;
  Counterexample best_;
  double deadline_;
  uint64_t spent_ = 0;
};

}  // namespace
}  // namespace interp

Counterexample explain(const Shader& before, const Shader& after, const Counterexample& counterexample,
                       const CompareOptions& options, double seconds) {
  return interp::Shrinker(before, after, options, counterexample, seconds).run();
}

}  // namespace lockstep
