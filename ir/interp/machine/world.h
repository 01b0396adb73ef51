// What memory holds before a run. Two shaders that are compared share one world, so each sees what the other saw.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/interp/machine/inputs.h"
#include "ir/interp/machine/interface.h"
#include "ir/interp/machine/picture.h"
#include "ir/interp/machine/table.h"

namespace lockstep::interp {

class World {
 public:
  struct Read {
    Place place;
    Scalar value;
  };

  // With `only_possible`, inputs that no pipeline could give are changed into some that one could; see builtins.h.
  World(const Interface& interface, const Assumptions& assumptions, bool only_possible = false)
      : interface_(interface), assumptions_(assumptions), only_possible_(only_possible) {}

  // `inputs` must outlive the runs. With `sampling`, every value that has a range is drawn from it afresh, and
  // those without one come from [0, 1], or from 0 to 7.
  void reset(const Inputs& inputs, bool sampling = false);
  // They must outlive the runs.
  void show(const Pictures& pictures) { pictures_ = &pictures; }
  // Null if the texture has none.
  const Picture* picture_of(const Variable& texture) const;

  const Interface& interface() const { return interface_; }
  const Assumptions& assumptions() const { return assumptions_; }
  const Inputs& inputs() const { return *inputs_; }
  bool has_ranges() const { return !assumptions_.ranges.empty(); }
  bool is_sampling() const { return sampling_; }
  // The space that holds the bytes of this one: another, if buffers overlap.
  uint32_t backing(uint32_t space) const { return overlaps(space) ? *overlap_ : space; }
  bool overlaps(uint32_t space) const { return overlap_ && interface_.space(space).aliased; }

  // place.lane counts only in a space that is per lane.
  uint64_t read(Place place, Type type);
  // Of the run-time array of `buffer`, and of the whole buffer in bytes. `offset` lies within its descriptor.
  uint32_t length(uint32_t space, const Variable& buffer, uint64_t offset) const;
  uint64_t size(uint32_t space, uint64_t offset) const;
  // Notes that a run writes or reads a scalar there. False once the same bytes were used at another width.
  bool claim(const Place& place, Type type);

  // Each input in the order of its first read, without the invocation ids that were derived.
  const std::vector<Read>& reads() const { return reads_; }
  // Empty, or which assumption a value that was read breaks.
  const std::string& broken_assumption() const { return broken_; }
  void break_assumption(std::string why) { broken_ = std::move(why); }
  // The range that applies, which is the intersection of all that name the place.
  std::optional<Assumptions::Range> range_at(const Place& place) const;
  // The same for one channel of a texture's texels.
  std::optional<Assumptions::Range> range_of(const Variable& texture, uint32_t descriptor, int channel) const;

 private:
  // Eight aligned bytes, with a bit for each in the masks.
  struct Block {
    uint64_t bits = 0;
    uint8_t known = 0;
    uint8_t read = 0;
    uint8_t claimed = 0;
    uint8_t starts = 0;  // Where claimed scalars begin.
  };

  uint64_t invent(const Place& place, Type type);
  uint64_t plain_fill(const Place& place, Type type) const;

  std::optional<uint64_t> pinned_value(const Space& space, Type type) const;
  void check_assumptions(const Read& read);
  void check_apart(const Read& address);
  void check_count(const Read& count);

  const Interface& interface_;
  const Assumptions& assumptions_;
  bool only_possible_;
  const Inputs* inputs_ = nullptr;
  const Pictures* pictures_ = nullptr;
  bool sampling_ = false;
  std::optional<uint32_t> overlap_;
  Table<Block> blocks_;
  std::vector<Read> reads_;
  std::string broken_;
};

}  // namespace lockstep::interp
