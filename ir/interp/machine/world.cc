#include "ir/interp/machine/world.h"

#include <algorithm>
#include <array>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "ir/interp/machine/builtins.h"
#include "ir/interp/machine/fill.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// The bytes of a scalar within their block.
struct Extent {
  Place block;
  int shift;
  uint8_t bytes;
  uint64_t bits;

  Extent(const Place& place, Type type)
      : block{place.space, place.lane, place.offset & ~uint64_t{7}},
        shift(static_cast<int>(place.offset % 8) * 8),
        bytes(static_cast<uint8_t>(low_bits(type.scalar_bytes()) << (place.offset % 8))),
        bits(low_bits(8 * type.scalar_bytes()) << shift) {}
};

uint64_t spread_to_bits(uint8_t bytes) {
  if (bytes == 0) return 0;
  uint64_t bits = 0;
  for (int i = 0; i < 8; ++i) bits |= ((bytes >> i) & 1) != 0 ? uint64_t{0xff} << (8 * i) : 0;
  return bits;
}

const std::string& builtin_of(const Space& space) { return space.variables.front()->builtin; }

}  // namespace

void World::reset(const Inputs& inputs, bool sampling) {
  inputs_ = &inputs;
  sampling_ = sampling;
  blocks_.clear();
  reads_.clear();
  broken_.clear();
  overlap_.reset();
  for (uint32_t i = 0; inputs.buffers_overlap && i < interface_.spaces().size(); ++i) {
    const Space& space = interface_.space(i);
    if (space.aliased && (!overlap_ || space.name < interface_.space(*overlap_).name)) overlap_ = i;
  }
  for (const auto& [address, value] : inputs.values) {
    const auto space = interface_.find_space(address.space);
    if (!space) continue;
    const int lane = interface_.space(*space).per_lane ? address.lane : kAllLanes;
    const Extent extent({backing(*space), lane, address.offset}, value.type);
    Block& block = blocks_[extent.block];
    block.bits = (block.bits & ~extent.bits) | ((value.bits << extent.shift) & extent.bits);
    block.known |= extent.bytes;
  }
}

uint64_t World::read(Place place, Type type) {
  const Space& space = interface_.space(place.space);
  if (!space.per_lane) place.lane = kAllLanes;
  const Extent extent(place, type);
  Block block = blocks_[extent.block];
  const bool first_read = (block.read & extent.bytes) != extent.bytes;
  const auto learn = [&](uint64_t bits, uint8_t bytes) {
    const uint8_t fresh = bytes & extent.bytes & ~block.known;
    block.bits |= bits & (fresh == extent.bytes ? extent.bits : spread_to_bits(fresh));
    block.known |= fresh;
  };
  bool derived = false;
  if (first_read) {
    const Block* common = space.per_lane ? blocks_.find({place.space, kAllLanes, extent.block.offset}) : nullptr;
    if (common != nullptr) learn(common->bits, common->known);
    if ((block.known & extent.bytes) != extent.bytes) {
      const auto id = space.storage == Storage::kInput ? derived_builtin(*this, place) : std::nullopt;
      derived = id.has_value();
      learn((id ? *id : invent(place, type)) << extent.shift, extent.bytes);
    }
    if (only_possible_ && space.storage == Storage::kInput) {
      const uint64_t wanted = (block.bits & extent.bits) >> extent.shift;
      const uint64_t possible = possible_input(*this, place, type, wanted);
      derived = derived && possible == wanted;
      block.bits = (block.bits & ~extent.bits) | (possible << extent.shift);
    }
    block.read |= extent.bytes;
    // Working out one input may have read its neighbour in the block.
    Block& latest = blocks_[extent.block];
    latest.bits = (latest.bits & ~extent.bits) | (block.bits & extent.bits);
    latest.known |= extent.bytes;
    latest.read |= extent.bytes;
  }
  uint64_t bits = (block.bits & extent.bits) >> extent.shift;
  if (type.is_bool()) bits = bits != 0 ? 1 : 0;
  if (first_read) {
    if (!derived) reads_.push_back({place, {type, bits}});
    check_assumptions({place, {type, bits}});
  }
  return bits;
}

uint64_t World::size(uint32_t space, uint64_t offset) const {
  const Space& buffer = interface_.space(space);
  uint64_t length = inputs_->default_length;
  if (!inputs_->lengths.empty() || !inputs_->sizes.empty()) {
    const Address descriptor{buffer.name, offset & ~(kDescriptorStride - 1)};
    if (const auto given = inputs_->sizes.find(descriptor); given != inputs_->sizes.end()) return given->second;
    if (const auto given = inputs_->lengths.find(descriptor); given != inputs_->lengths.end()) length = given->second;
  }
  return buffer.array ? buffer.array->offset + (length * buffer.array->stride) : length;
}

uint32_t World::length(uint32_t space, const Variable& buffer, uint64_t offset) const {
  const uint64_t bytes = size(space, offset);
  const RunTimeArray array = run_time_array(buffer).value_or(RunTimeArray{0, 1});
  return std::min(low_bits(32), (bytes - std::min(bytes, array.offset)) / array.stride);
}

bool World::claim(const Place& place, Type type) {
  const Extent extent(place, type);
  Block& block = blocks_[extent.block];
  const auto start = static_cast<uint8_t>(1U << (place.offset % 8));
  if ((block.claimed & extent.bytes) == 0) {
    block.claimed |= extent.bytes;
    block.starts |= start;
    return true;
  }
  const auto next = static_cast<uint8_t>(start << type.scalar_bytes());
  return (block.claimed & extent.bytes) == extent.bytes && (block.starts & extent.bytes) == start &&
         (block.claimed & ~block.starts & next) == 0;
}

std::optional<Assumptions::Range> World::range_at(const Place& place) const {
  std::optional<Assumptions::Range> found;
  if (assumptions_.ranges.empty()) return found;
  for (const Variable* variable : interface_.space(place.space).variables) {
    const auto leaf = leaf_in(*variable, place.offset);
    for (const Assumptions::Range& range : assumptions_.ranges) {
      if (!leaf || !path_matches(range.path, leaf->path)) continue;
      found = found ? intersect(*found, range) : range;
    }
  }
  return found;
}

std::optional<Assumptions::Range> World::range_of(const Variable& texture, uint32_t descriptor, int channel) const {
  std::optional<Assumptions::Range> found;
  if (assumptions_.ranges.empty()) return found;
  const Space& space = interface_.space(interface_.find_space(texture.space()).value());
  const std::string rest = cat(texture.is_descriptor_array() ? cat('[', descriptor, ']') : "", '.', "xyzw"[channel]);
  for (const Assumptions::Range& range : assumptions_.ranges) {
    const auto is_named = [&](const Variable* each) { return path_matches(range.path, each->name + rest); };
    if (std::ranges::any_of(space.variables, is_named)) found = found ? intersect(*found, range) : range;
  }
  return found;
}

const Picture* World::picture_of(const Variable& texture) const {
  if (pictures_ == nullptr) return nullptr;
  const auto found = pictures_->find(texture.space());
  return found != pictures_->end() ? &found->second : nullptr;
}

uint64_t World::plain_fill(const Place& place, Type type) const {
  const uint64_t key = mix(mix(inputs_->seed, interface_.space(place.space).hash), place.offset);
  if (sampling_) return value_within(0, type.is_int() ? 7 : 1, type, false, mix(key, place.lane));
  const auto draw = [&](uint64_t salt) { return fill_value(inputs_->fill, type, mix(key, salt), inputs_->palette); };
  if (place.lane == kAllLanes || key % 8 == 0) return draw(0);
  if (inputs_->fill == Fill::kSmall && type.is_float() && place.lane % 4 == 3 && inputs_->seed % 2 == 0) {
    // The quad lies in a plane, so that fine and coarse derivatives agree.
    const auto corner = [&](int back) { return to_double(draw(place.lane - back), type.bits); };
    return from_double(corner(1) + corner(2) - corner(3), type.bits);
  }
  return draw(place.lane);
}

uint64_t World::invent(const Place& place, Type type) {
  const Space& space = interface_.space(place.space);
  if (space.storage == Storage::kSpec) {
    if (const auto pinned = pinned_value(space, type)) return *pinned;
    const bool by_default = sampling_ || inputs_->fill == Fill::kZero || mix(inputs_->seed, space.hash) % 4 == 0;
    if (by_default && !range_at(place)) return space.variables.front()->default_value;
  }
  if (space.storage == Storage::kInput && (builtin_of(space) == "WorkgroupId" || builtin_of(space) == "SubgroupId")) {
    // Mostly the first, so that invocation ids stay within the arrays that they index.
    const bool first = inputs_->fill == Fill::kZero || inputs_->seed % 4 != 0 || builtin_of(space) == "SubgroupId";
    return first ? 0 : mix(inputs_->seed, place.offset) % 3;
  }
  uint64_t bits = plain_fill(place, type);
  // It may well be a device address, and those of different buffers are aligned and far apart.
  if (type == kI64 && interface_.has_addresses() && inputs_->seed % 8 != 7)
    bits = (1 + (mix(mix(inputs_->seed, space.hash), place.offset) % (1 << 16))) << 24;
  const auto range = range_at(place);
  if (!range) return bits;
  const bool is_unsigned = interface_.leaf_at(place)->is_unsigned;
  if (!sampling_ && is_within(*range, type, is_unsigned, bits)) return bits;
  return value_within(*range, type, is_unsigned, mix(inputs_->seed, place.hash()));
}

std::optional<uint64_t> World::pinned_value(const Space& space, Type type) const {
  for (const Variable* variable : space.variables) {
    if (variable->pinned) return variable->default_value;
    for (const Assumptions::Pin& pin : assumptions_.pins) {
      if (pins(pin, *variable)) return bits_of(pin, type);
    }
  }
  return std::nullopt;
}

// An id lies below the built-in that counts its kind. Values that are given may break this; those of a fill do not.
void World::check_count(const Read& count) {
  const std::string& name = builtin_of(interface_.space(count.place.space));
  if (name != "NumSubgroups" && name != "NumWorkgroups") return;
  const auto ids = interface_.find_space(name == "NumSubgroups" ? "in.SubgroupId" : "in.WorkgroupId");
  const uint64_t id = ids ? read({*ids, kAllLanes, count.place.offset}, kI32) : 0;
  if (id >= count.value.bits)
    broken_ = cat(interface_.name_of(count.place), " is ", count.value.bits, ", but the id that it bounds is ", id);
}

// Which pointers were declared Restrict is not known, so none may be near another.
void World::check_apart(const Read& address) {
  constexpr uint64_t kNear = 1 << 20;
  const auto restricts = [](const Attribute& each) {
    return each.name == kAssertionAttribute && each.value.starts_with("Restrict");
  };
  if (address.value.bits < kFirstAddress || std::ranges::none_of(interface_.shader().attributes, restricts)) return;
  for (const Read& other : reads_) {
    if (other.value.type == kI64 && other.place != address.place && other.value.bits >= kFirstAddress &&
        other.value.bits - address.value.bits + kNear < 2 * kNear)
      broken_ = cat(interface_.name_of(address.place), " may overlap another pointer, in spite of Restrict");
  }
}

void World::check_assumptions(const Read& read) {
  const Space& space = interface_.space(read.place.space);
  if (space.storage == Storage::kInput) check_count(read);
  if (space.storage == Storage::kSpec &&
      pinned_value(space, read.value.type).value_or(read.value.bits) != read.value.bits) {
    broken_ = cat(interface_.name_of(read.place), " is pinned to another value");
  }
  if (read.value.type == kI64 && interface_.has_addresses()) check_apart(read);
  const auto range = range_at(read.place);
  if (!range) return;
  const bool is_unsigned = interface_.leaf_at(read.place)->is_unsigned;
  if (!is_within(*range, read.value.type, is_unsigned, read.value.bits))
    broken_ = cat(interface_.name_of(read.place), " is ", to_number(read.value, is_unsigned), ", outside ",
                  to_string(*range));
}

}  // namespace lockstep::interp
