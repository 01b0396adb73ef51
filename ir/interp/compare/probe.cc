#include "ir/interp/compare/probe.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/interp/machine/fill.h"

namespace lockstep::interp {
namespace {

// clang-format off
enum Class : uint32_t { kZero = 1, kPositive = 2, kNegative = 4, kIsLeft = 8, kIsRight = 16, kTies = 32, kFirstCount = 64 };
// clang-format on

// Each instruction is looked at in this many lanes, and this often in a run.
constexpr int kLanes = 4;
constexpr uint32_t kVisits = 24;

bool compares(const Instr& instr) {
  return instr.is(OpClass::kAlu) && instr.num_srcs() == 2 && !instr.src(0).type().is_bool() &&
         (instr.type.is_bool() || instr.info().has(kIdempotent)) && !instr.info().has(kTakesInvert);
}

// The first lanes and the last, which is where bounds checks bite.
Lanes sample_of(Lanes active) {
  Lanes chosen = only(highest(active));
  for (int i = 1; i < kLanes && active != 0; ++i, active &= active - 1) chosen |= only(lowest(active));
  return chosen;
}

}  // namespace

void Probe::begin_run() {
  ++run_;
  visited_.clear();
}

Probe::Site& Probe::site_of(const Instr& instr) {
  Site& site = sites_[&instr];
  if (std::exchange(site.run, run_) != run_) {
    site.count = site.now = 0;
    site.distance_now = kFar;
    visited_.push_back(&site);
  }
  return site;
}

void Probe::on_value(LaneDomain& domain, const Instr& instr, std::span<const Operand> sources, const Words& value) {
  const Type type = instr.type.is_void() ? sources.back().type() : instr.type;
  if (instr.op == Op::kMov || instr.op == Op::kVec || (instr.op == Op::kLoad && !type.is_bool())) return;
  Site& site = site_of(instr);
  ++site.count;
  if (type.is_bool()) {
    for (int c = 0; c < type.components; ++c) {
      const Lanes holds = domain.lanes_where(value[c]);
      site.now |= (holds != 0 ? kPositive : 0U) | (holds != domain.active ? kZero : 0U);
    }
    return;
  }
  for (const int lane : Each(site.count <= kVisits ? sample_of(domain.active) & ~domain.undefined(value[0]) : 0)) {
    const double x = to_number({type.scalar(), domain.bits(value[0])[lane]}, true);
    if (std::isfinite(x)) site.now |= x == 0 ? kZero : (x > 0 ? kPositive : kNegative);
  }
}

void Probe::on_operands(LaneDomain& domain, const Instr& instr, std::span<const Words> sources) {
  if (!compares(instr)) return;
  Site& site = site_of(instr);
  const Type type = instr.src(0).type().scalar();
  const bool is_unsigned = instr.info().has(kUnsignedOp);
  for (const int lane : Each(site.count < 16 * kVisits ? sample_of(domain.active) : 0)) {
    const Stuck pair{{type, domain.bits(sources[0][0])[lane]}, {type, domain.bits(sources[1][0])[lane]}};
    const double gap = to_number(pair.left, is_unsigned) - to_number(pair.right, is_unsigned);
    if (!std::isfinite(gap)) continue;
    site.now |= gap == 0 ? kTies : (gap < 0 ? kIsLeft : kIsRight);
    const auto distance =
        static_cast<uint8_t>(gap == 0 ? 0 : std::clamp((2 * std::log2(std::abs(gap))) + 60, 1.0, 250.0));
    if (distance >= site.distance_now) continue;
    site.distance_now = distance;
    site.nearest = pair;
  }
}

bool Probe::end_run(bool counts) {
  constexpr uint32_t kAllOrders = kIsLeft | kIsRight | kTies;
  bool is_new = false;
  stuck_.clear();
  for (Site* site : visited_) {
    const uint32_t now = site->now | (kFirstCount << std::min(std::bit_width(site->count), 4));
    const uint32_t orders = (site->seen | now) & kAllOrders;
    const bool is_stuck = site->distance_now != kFar && orders != kAllOrders;
    const bool is_one_sided = is_stuck && (orders & (kIsLeft | kIsRight)) != (kIsLeft | kIsRight);
    is_new |= (now & ~site->seen) != 0 || (is_one_sided && site->distance_now < site->distance);
    if (is_stuck) stuck_.push_back(site->nearest);
    if (!counts) continue;
    site->seen |= now;
    site->distance = std::min(site->distance, site->distance_now);
  }
  return is_new;
}

}  // namespace lockstep::interp
