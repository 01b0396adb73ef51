// The interpreter's value domain: a Word is an array with one scalar for each lane.
//
// Beside its bits, each word has the set of lanes in which it is undefined and, while error bounds are tracked, an
// ErrorBound for each lane. Only the active lanes of a word mean anything.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "ir/interp/machine/error_bound.h"
#include "ir/interp/machine/lanes.h"
#include "ir/semantics/domain.h"

namespace lockstep::interp {

// One lane of a word.
struct LaneValue : Tracked {
  bool undefined = false;
};

class LaneDomain final : public SubgroupDomain {
 public:
  Lanes active = 0;
  int first_lane = 0;           // The number of lane 0 within its workgroup.
  int flushed = 0;              // The widths at which all arithmetic flushes; see kTakesFlushing.
  int toward_zero = 0;          // Those with RoundingModeRTZ.
  bool drops_specials = false;  // See kTakesSpecials.

  // Drops all words. Without a tracker there are no bounds. `choice` picks undefined values: 0 is their natural one.
  void reset(int subgroup_size, Lanes launched, Tracker* tracker, int choice);
  Tracker* tracker() const { return tracker_; }

  // The first of `count` words that last until reset(), with ids that are kNextWord apart.
  static constexpr uint32_t kNextWord = 2;
  uint32_t add_lasting(int count) { return add(kLasting, count); }
  // All other words last until this is called.
  void drop_temporaries() { pools_[kTemporary].count = 0; }
  // A word that is defined and firm, and whose bits the caller fills in.
  Word temporary(int width) { return {this, add(kTemporary, 1), width}; }
  Word copy(Word word);

  // These stay valid until the next word is added.
  uint64_t* bits(Word word) { return pool(word).bits.data() + start(word); }
  ErrorBound* bounds(Word word) { return pool(word).bounds.data() + start(word); }
  Lanes& undefined(Word word) { return pool(word).undefined[word.id / kNextWord]; }

  LaneValue get(Word word, int lane) {
    return {{bits(word)[lane], tracker_ != nullptr ? bounds(word)[lane] : ErrorBound{}}, has(undefined(word), lane)};
  }
  void set(Word word, int lane, const LaneValue& value);
  void fill(Word word, uint64_t value);
  // Copies the active lanes.
  void assign(Word to, Word from);
  void make_undefined(Word word, Lanes lanes);
  // The bits of an undefined value under this run's choice.
  uint64_t choose(uint64_t natural, int width);
  // The lanes in which a one-bit word is set.
  Lanes lanes_where(Word condition);
  // combine() for a single lane.
  LaneValue combine_scalars(Op reduction, int width, const LaneValue& a, const LaneValue& b, bool flush);

  Word constant(int width, uint64_t bits) override;
  Word apply(Prim prim, int width, Word a, Word b, Word c) override;
  Word defined_if(Word condition, Word natural) override;
  Word lane() override;
  Word subgroup_size() override { return constant(32, subgroup_size_); }
  Word ballot(Word condition, int word) override;
  Word read_first(Word value) override { return read_lane(value, constant(32, lowest(active))); }
  Word read_lane(Word value, Word index) override;
  Word is_active(Word index) override;
  Word fold(const Fold& fold, Word value) override;
  Word derivative(Op op, Word value) override;

 private:
  struct Pool {
    uint32_t count = 0;
    uint32_t capacity = 0;
    std::vector<uint64_t> bits;
    std::vector<ErrorBound> bounds;
    std::vector<Lanes> undefined;
  };
  static constexpr uint32_t kLasting = 0;
  static constexpr uint32_t kTemporary = 1;

  Pool& pool(Word word) { return pools_[word.id % kNextWord]; }
  size_t start(Word word) const { return size_t{word.id / kNextWord} * width_; }
  uint32_t add(uint32_t which, int count) {
    Pool& pool = pools_[which];
    const uint32_t first = pool.count;
    pool.count += count;
    if (pool.count > pool.capacity) grow(pool);
    for (uint32_t i = first; i < pool.count; ++i) pool.undefined[i] = 0;
    if (tracker_ != nullptr) std::fill_n(pool.bounds.data() + (size_t{first} * width_), count * width_, ErrorBound{});
    return (first * kNextWord) + which;
  }
  void grow(Pool& pool) const;
  bool is_active_lane(uint64_t index) const { return index < kMaxLanes && has(active, static_cast<int>(index)); }
  Lanes undefined_result(Prim prim, Word a, Word b, Word c);
  void take_permissions(Prim prim, Word result, const std::array<Word, 3>& sources);
  void track(Prim prim, Word result, const std::array<Word, 3>& sources);
  void fold_group(const Fold& fold, Word value, Lanes group, Word result);
  Word difference(Word value, uint32_t along, uint32_t keep, uint32_t flip);

  std::array<Pool, 2> pools_;
  int subgroup_size_ = 0;
  int width_ = 0;  // Lanes in each word: whole quads, up to the last lane launched.
  Tracker* tracker_ = nullptr;
  int choice_ = 0;
  uint64_t choices_made_ = 0;
  std::unique_ptr<LaneDomain> scalar_;
};

}  // namespace lockstep::interp
