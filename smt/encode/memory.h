// Memory as one lane sees it: for each address space, a log of guarded writes.
//
// A data race is undefined behaviour, so between barriers a lane sees only its own writes. Where others may have
// written (at a barrier, or in earlier iterations of a loop) the log has a reset to unknown contents.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/instr.h"
#include "ir/variable.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// The cells of one width in an address space. Cells of different widths never overlap.
struct Space {
  enum class Start : uint8_t { kUniform, kPerLane, kUndefined, kZero };
  enum class Audience : uint8_t { kLane, kNextStage, kWorkgroup, kWorkgroupAndNextStage, kEveryone };

  std::string name;
  int width = 0;
  Start start = Start::kUniform;
  Audience audience = Audience::kLane;

  bool is_shared() const { return audience >= Audience::kWorkgroup; }
  bool is_local() const { return audience == Audience::kLane; }
  bool operator==(const Space& other) const { return name == other.name && width == other.width; }
  bool operator<(const Space& other) const { return name != other.name ? name < other.name : width < other.width; }
};

// The Symbol::space of what a local or an output holds after a reset, which may still be undefined.
inline constexpr std::string_view kLocalContents = "local";

// Whether the lane has been demoted, in its only cell.
Space helper_space();
// What has happened to an image so far, in its only cell. Images at different bindings do not overlap.
Space image_space(const Variable& image);

struct Place {
  struct Index {
    Term value;
    uint64_t stride;
    uint32_t length;  // 0 if not known.
    bool operator==(const Index&) const = default;
  };
  uint64_t offset = 0;
  std::vector<Index> indices;

  bool operator==(const Place&) const = default;
};

// Places that may be written. An index whose value is kNoTerm may be any.
using Footprint = std::vector<Place>;
Footprint everywhere();

// A 64-bit byte address.
Term address_of(Terms& terms, const Place& place);

class Memory {
 public:
  // How many entries have been logged.
  using Time = uint32_t;

  struct Entry {
    Time time;
    Term guard;
    Place place;
    Term value = kNoTerm;  // kNoTerm in a reset.
    Symbol contents;       // Of a reset.
    Footprint footprint;   // Of a reset: elsewhere it leaves what was there.
    const Instr* store = nullptr;
    Term is_written = kTrue;  // Not so where the entry only says what a cell holds at the start of an iteration.
  };

  explicit Memory(Terms& terms) : terms_(&terms) {}

  Time now() const { return now_; }
  void rewind(Time time);
  void write(const Space& space, Term guard, Place place, Term value, const Instr* store = nullptr);
  // From now on the cell holds `value`, and `is_written` says whether the lane has written it.
  void carry(const Space& space, Term guard, Place place, Term value, Term is_written);
  // Resets with the same `version` leave the same contents, which are those of `like` if that is given.
  // `loop` is the one around the reset, or that makes it.
  void reset(const Space& space, Term guard, const std::string& version, uint64_t loop, Footprint footprint,
             const Space* like = nullptr);

  // What a lane on `path` finds at `time`.
  Term read(const Space& space, const Place& place, Term path, Time time, Type type = kVoid,
            Term unwritten = kNoTerm) const;
  // What it finds at an address that it has not written since the last reset.
  Term background(const Space& space, const Place& place, Term path, Time time) const;
  Term initial(const Space& space, const Place& place, Type type) const;
  // Whether it has written there since the last reset.
  Term written(const Space& space, const Place& place, Term path, Time time) const;

  // The entries that a lane on `path` may see the effect of, oldest first.
  std::vector<const Entry*> visible(const Space& space, Term path, Time time) const;
  void add_terms_to(Cone& cone) const;
  // The entries from `from` on and before `to`.
  std::vector<const Entry*> between(const Space& space, Time from, Time to) const;
  // Adds what the entries from `time` on may write in any iteration that `repeats`. True if that is more than was
  // there.
  bool add_footprints(Time time, Term repeats, std::map<Space, Footprint>& writes) const;
  // Whether the lane itself may write there at any time.
  bool has_writes(const Space& space) const;
  // The spaces with an entry from `time` on.
  std::vector<Space> touched_since(Time time) const;

 private:
  Term same_place(const Place& a, const Place& b) const;
  Term contents(const Symbol& symbol, const Space& space, const Place& place, bool per_lane, Type type) const;
  template <typename Pick>
  Term look_back(const Space& space, const Place& place, Term path, Time time, Term oldest, Pick pick) const;

  Terms* terms_;
  std::map<Space, std::vector<Entry>> logs_;
  Time now_ = 0;
};

}  // namespace lockstep::smt
