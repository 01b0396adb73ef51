#include "ir/interp/machine/lane_domain.h"

#include <algorithm>
#include <cmath>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"
#include "support/random.h"

namespace lockstep::interp {

void LaneDomain::reset(int subgroup_size, Lanes launched, Tracker* tracker, int choice) {
  subgroup_size_ = subgroup_size;
  width_ = launched == 0 ? 1 : (highest(launched) | 3) + 1;
  active = launched;
  tracker_ = tracker;
  choice_ = choice;
  choices_made_ = 0;
  for (Pool& pool : pools_) pool.count = pool.capacity = 0;
}

void LaneDomain::grow(Pool& pool) const {
  pool.capacity = (2 * pool.count) + 32;
  const auto reserve = [](auto& list, size_t size) { list.resize(std::max(list.size(), size)); };
  reserve(pool.bits, size_t{pool.capacity} * width_);
  reserve(pool.undefined, pool.capacity);
  if (tracker_ != nullptr) reserve(pool.bounds, size_t{pool.capacity} * width_);
}

Word LaneDomain::copy(Word word) {
  const Word result = temporary(word.width);
  assign(result, word);
  return result;
}

void LaneDomain::set(Word word, int lane, const LaneValue& value) {
  bits(word)[lane] = value.bits;
  if (tracker_ != nullptr) bounds(word)[lane] = value.bound;
  Lanes& lanes = undefined(word);
  if (value.undefined || lanes != 0) lanes = value.undefined ? lanes | only(lane) : lanes & ~only(lane);
}

void LaneDomain::fill(Word word, uint64_t value) { std::fill_n(bits(word), width_, value & low_bits(word.width)); }

void LaneDomain::assign(Word to, Word from) {
  if (to.id == from.id) return;
  uint64_t* out = bits(to);
  const uint64_t* in = bits(from);
  if (active == first_lanes(width_)) {
    std::copy_n(in, width_, out);
  } else {
    for (const int lane : Each(active)) out[lane] = in[lane];
  }
  undefined(to) = (undefined(to) & ~active) | (undefined(from) & active);
  if (tracker_ == nullptr) return;
  for (const int lane : Each(active)) bounds(to)[lane] = bounds(from)[lane];
}

uint64_t LaneDomain::choose(uint64_t natural, int width) {
  if (choice_ == 0) return natural;
  const uint64_t random = mix(choice_, ++choices_made_);
  if (choice_ == 1) return ~natural & low_bits(width);
  // Clearing the top bit of the exponent makes a float finite.
  return (choice_ == 2 && width > 8 ? random & ~(sign_bit(width) >> 1) : random) & low_bits(width);
}

void LaneDomain::make_undefined(Word word, Lanes lanes) {
  lanes &= first_lanes(width_);
  undefined(word) |= lanes;
  if (choice_ == 0) return;
  for (const int lane : Each(lanes)) bits(word)[lane] = choose(bits(word)[lane], word.width);
}

Lanes LaneDomain::lanes_where(Word condition) {
  const uint64_t* values = bits(condition);
  std::array<uint64_t, 2> halves{};
  for (int lane = 0; lane < width_; ++lane) halves[lane / 64] |= (values[lane] & 1) << (lane % 64);
  return (Lanes{halves[1]} << 64 | halves[0]) & active;
}

Word LaneDomain::constant(int width, uint64_t bits) {
  const Word word = temporary(width);
  fill(word, bits);
  return word;
}

Lanes LaneDomain::undefined_result(Prim prim, Word a, Word b, Word c) {
  const Lanes first = undefined(a);
  const Lanes second = b.domain != nullptr ? undefined(b) : 0;
  const Lanes third = c.domain != nullptr ? undefined(c) : 0;
  Lanes result = (first | second | third) & active;
  if (result == 0) return 0;
  if (prim == Prim::kIte) {
    const Lanes taken = lanes_where(a);
    return result & (first | (second & taken) | (third & ~taken));
  }
  if (prim != Prim::kAnd && prim != Prim::kOr) return result;
  const uint64_t deciding = prim == Prim::kAnd ? 0 : low_bits(a.width);
  for (const int lane : Each(result & ~(first & second))) {
    if (bits(has(first, lane) ? b : a)[lane] == deciding) result &= ~only(lane);
  }
  return result;
}

void LaneDomain::track(Prim prim, Word result, const std::array<Word, 3>& sources) {
  const int count = arity(prim);
  for (const int lane : Each(active)) {
    const auto is_firm = [&](Word word) { return bounds(word)[lane].is_plain(); };
    if (!is_float(prim) && std::ranges::all_of(std::span(sources).first(count), is_firm)) continue;
    std::array<Tracked, 3> values;
    for (int i = 0; i < count; ++i) values[i] = {bits(sources[i])[lane], bounds(sources[i])[lane]};
    bounds(result)[lane] = tracker_->of_primitive(prim, result.width, sources[0].width, permissions, values,
                                                  count > 1 && sources[0].id == sources[1].id, bits(result)[lane]);
    // An undefined source may be hidden here only because an inexact one happened to decide.
    if (has(undefined(result), lane)) continue;
    for (int i = 0; i < count && prim != Prim::kIte; ++i) {
      if (has(undefined(sources[i]), lane)) bounds(result)[lane].follow_bits(values[1 - i].bound);
    }
  }
}

void LaneDomain::take_permissions(Prim prim, Word result, const std::array<Word, 3>& sources) {
  const int from = sources[0].width;
  const auto flush = [&](uint64_t x, int width) {
    return (flushed & width) != 0 ? compute(Prim::kFFlush, width, width, x) : x;
  };
  const Permissions ignored = drops_specials ? permissions : 0;
  for (const int lane : Each(active)) {
    std::array<uint64_t, 3> values{};
    bool has_nan = false;
    for (int i = 0; i < arity(prim); ++i) {
      values[i] = bits(sources[i])[lane];
      if (!takes_float(prim) || (prim == Prim::kFLdexp && i == 1)) continue;
      values[i] = flush(values[i], from);
      has_nan |= std::isnan(to_double(values[i], from));
    }
    uint64_t& out = bits(result)[lane];
    const bool truncates = (toward_zero & result.width) != 0 && follows_rounding_mode(prim, result.width, from);
    out = (truncates ? compute_toward_zero : compute)(prim, result.width, from, values[0], values[1], values[2]);
    if (is_float_comparison(prim) && has_nan && permits(ignored, kMayIgnoreNan)) out = 1;
    if (!gives_float(prim)) continue;
    out = flush(out, result.width);
    const double x = to_double(out, result.width);
    if ((x == 0 && permits(ignored, kMayIgnoreZeroSign)) || (std::isnan(x) && permits(ignored, kMayIgnoreNan))) out = 0;
    if (std::isinf(x) && permits(ignored, kMayIgnoreInf)) --out;
  }
}

Word LaneDomain::apply(Prim prim, int width, Word a, Word b, Word c) {
  const Word result = temporary(width);
  compute_lanes(prim, width, a.width, width_, bits(result), bits(a), b.domain != nullptr ? bits(b) : nullptr,
                c.domain != nullptr ? bits(c) : nullptr);
  for (const int lane : Each((toward_zero & width) != 0 && follows_rounding_mode(prim, width, a.width) ? active : 0)) {
    const auto in_lane = [&](Word word) { return word.domain != nullptr ? bits(word)[lane] : 0; };
    bits(result)[lane] = compute_toward_zero(prim, width, a.width, in_lane(a), in_lane(b), in_lane(c));
  }
  if ((flushed != 0 || drops_specials) && is_float_arithmetic(prim)) take_permissions(prim, result, {a, b, c});
  undefined(result) = undefined_result(prim, a, b, c);
  if (tracker_ != nullptr) track(prim, result, {a, b, c});
  return result;
}

Word LaneDomain::defined_if(Word condition, Word natural) {
  const Lanes failing = active & ~lanes_where(condition);
  const Lanes unknown = active & undefined(condition);
  if ((failing | unknown) == 0 && tracker_ == nullptr) return natural;
  const Word result = copy(natural);
  make_undefined(result, failing);
  undefined(result) |= unknown;
  if (tracker_ == nullptr) return result;
  for (const int lane : Each(active)) bounds(result)[lane].follow_bits(bounds(condition)[lane]);
  return result;
}

Word LaneDomain::lane() {
  const Word result = temporary(32);
  for (int i = 0; i < width_; ++i) bits(result)[i] = i;
  return result;
}

Word LaneDomain::ballot(Word condition, int word) {
  const Lanes voters = active & (Lanes{low_bits(32)} << (32 * word));
  const Word result = constant(32, voters == 0 ? 0 : static_cast<uint64_t>(lanes_where(condition) >> (32 * word)));
  if ((undefined(condition) & voters) != 0) undefined(result) = active;
  if (tracker_ == nullptr) return result;
  ErrorBound bound;
  for (const int lane : Each(voters)) bound.follow_bits(bounds(condition)[lane]);
  std::fill_n(bounds(result), width_, bound);
  return result;
}

Word LaneDomain::read_lane(Word value, Word index) {
  const Word result = temporary(value.width);
  for (const int lane : Each(active)) {
    const LaneValue from = get(index, lane);
    LaneValue read = is_active_lane(from.bits) ? get(value, static_cast<int>(from.bits)) : LaneValue{};
    read.undefined |= from.undefined;
    if (tracker_ != nullptr) read.bound.follow_bits(from.bound);
    set(result, lane, read);
  }
  return result;
}

Word LaneDomain::is_active(Word index) { return read_lane(constant(1, 1), index); }

LaneValue LaneDomain::combine_scalars(Op reduction, int width, const LaneValue& a, const LaneValue& b, bool flush) {
  if (!scalar_) scalar_ = std::make_unique<LaneDomain>();
  scalar_->reset(1, 0, tracker_, 0);
  scalar_->active = 1;
  scalar_->permissions = permissions;
  const Word left = scalar_->temporary(width);
  const Word right = scalar_->temporary(width);
  scalar_->set(left, 0, a);
  scalar_->set(right, 0, b);
  return scalar_->get(combine(reduction, left, right, flush), 0);
}

void LaneDomain::fold_group(const Fold& fold, Word value, Lanes group, Word result) {
  std::vector<Tracked> terms;
  LaneValue running{{identity(fold.reduction, value.width)}};
  if (tracker_ != nullptr && tracker_->allowed.algebraic && permits(permissions, kMayIgnoreSpecials) &&
      fold.reduction == Op::kFadd) {
    // An empty sum may be computed from the lane's own term, as 0 * x.
    running.bound.any_sign = true;
    running.bound.raise(Level::kTouched, Choice::kSpecials);
    const LaneValue own = get(value, lowest(group));
    running.bound.follow(own.bound);
    // An undefined term may be a NaN.
    if (own.undefined) running.bound.raise(Level::kAnything, Choice::kSpecials);
  }
  const auto so_far = [&] {
    LaneValue total = running;
    if (!terms.empty()) tracker_->reorder(fold.reduction, value.width, permissions, terms, total);
    return total;
  };
  for (const int lane : Each(group)) {
    if (fold.kind == Op::kExclusiveScan) set(result, lane, so_far());
    const LaneValue term = get(value, lane);
    running = lane == lowest(group) ? term : combine_scalars(fold.reduction, value.width, running, term, fold.flush);
    if (tracker_ != nullptr) terms.push_back(term);
    if (fold.kind == Op::kInclusiveScan) set(result, lane, so_far());
  }
  if (fold.kind != Op::kReduce) return;
  const LaneValue total = so_far();
  for (const int lane : Each(group)) set(result, lane, total);
}

Word LaneDomain::fold(const Fold& fold, Word value) {
  const Word result = temporary(value.width);
  if (tracker_ != nullptr && info(fold.reduction).has(kArithmetic)) {
    // Even a single term has been through arithmetic, with all that that permits.
    value = copy(value);
    const Word operated = formula::fmax(value, value);
    for (const int lane : Each(active)) bounds(value)[lane] = bounds(operated)[lane];
  }
  const int span = fold.cluster == 0 ? subgroup_size_ : fold.cluster;
  for (int first = 0; first < width_; first += span) {
    const Lanes group = active & (first_lanes(span) << first);
    if (group != 0) fold_group(fold, value, group, result);
  }
  if (span > subgroup_size_) make_undefined(result, active);
  return result;
}

// The difference along one axis of the quad, in the row or column (lane & keep) ^ flip.
Word LaneDomain::difference(Word value, uint32_t along, uint32_t keep, uint32_t flip) {
  using namespace formula;
  const Word low = (lane() & (~3U | keep)) ^ constant(32, flip);
  const Word high = low | constant(32, along);
  return fadd(read_lane(value, high), fneg(read_lane(value, low)));
}

Word LaneDomain::derivative(Op op, Word value) {
  const uint32_t along = op == Op::kDdx || op == Op::kDdxFine || op == Op::kDdxCoarse ? 1 : 2;
  const uint32_t across = 3 - along;
  const bool coarse = op == Op::kDdxCoarse || op == Op::kDdyCoarse;
  const Word result = difference(value, along, coarse ? 0 : across, 0);
  if ((op == Op::kDdx || op == Op::kDdy) && (tracker_ == nullptr || tracker_->allowed.derivatives)) {
    const Word other = difference(value, along, across, across);
    undefined(result) |= undefined(other);
    for (const int lane : Each(tracker_ != nullptr ? active : 0)) {
      const LaneValue alternative = get(other, lane);
      ErrorBound& bound = bounds(result)[lane];
      bound.follow(alternative.bound);
      bound.error = std::max(bound.error, alternative.bound.error);
      if (alternative.bits != bits(result)[lane]) bound.raise(Level::kAnything, Choice::kDerivative);
    }
  }
  for (int quad = 0; quad < width_; quad += 4) {
    const Lanes members = first_lanes(4) << quad;
    if ((active & members) != members) make_undefined(result, active & members);
  }
  return result;
}

}  // namespace lockstep::interp
