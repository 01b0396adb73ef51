#include "ir/interp/machine/world.h"

#include <algorithm>
#include <array>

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

// The ends of a range of floats are rounded like any literal, so that 0.1 is within 0..0.1.
bool is_within(const Assumptions::Range& range, Scalar value, bool is_unsigned) {
  const auto end = [&](double given) {
    return value.type.is_float() ? to_double(from_double(given, value.type.bits), value.type.bits) : given;
  };
  const double number = to_number(value, is_unsigned);
  return number >= end(range.low) && number <= end(range.high);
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
      const auto id = space.storage == Storage::kInput ? invocation_id(place) : std::nullopt;
      derived = id.has_value();
      learn((id ? *id : invent(place, type)) << extent.shift, extent.bytes);
    }
    block.read |= extent.bytes;
    blocks_[extent.block] = block;
  }
  uint64_t bits = (block.bits & extent.bits) >> extent.shift;
  if (type.is_bool()) bits = bits != 0 ? 1 : 0;
  if (first_read) {
    if (!derived) reads_.push_back({place, {type, bits}});
    check_assumptions({place, {type, bits}});
  }
  return bits;
}

uint32_t World::length(uint32_t space, uint64_t offset) const {
  if (inputs_->lengths.empty()) return inputs_->default_length;
  const auto given = inputs_->lengths.find({interface_.space(space).name, offset & ~(kDescriptorStride - 1)});
  return given != inputs_->lengths.end() ? given->second : inputs_->default_length;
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
      found = found ? Assumptions::Range{range.path, std::max(found->low, range.low), std::min(found->high, range.high)}
                    : range;
    }
  }
  return found;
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
  const uint64_t bits = plain_fill(place, type);
  const auto range = range_at(place);
  if (!range) return bits;
  const bool is_unsigned = interface_.leaf_at(place)->is_unsigned;
  if (!sampling_ && is_within(*range, {type, bits}, is_unsigned)) return bits;
  return value_within(range->low, range->high, type, is_unsigned, mix(inputs_->seed, place.hash()));
}

std::optional<uint64_t> World::invocation_id(const Place& place) {
  const std::string& name = builtin_of(interface_.space(place.space));
  if (name.empty()) return std::nullopt;
  const auto other = [&](const char* space_name, uint64_t offset) -> uint64_t {
    const auto space = interface_.find_space(space_name);
    return space ? read({*space, kAllLanes, offset}, kI32) : 0;
  };
  const std::array<uint32_t, 3>& declared = interface_.shader().workgroup_size;
  const std::array<uint64_t, 3> size = {std::max(declared[0], 1U), std::max(declared[1], 1U),
                                        std::max(declared[2], 1U)};
  const size_t axis = std::min<uint64_t>(place.offset / 4, 2);
  const uint64_t lanes = inputs_->subgroup_size;
  if (name == "WorkgroupSize") return size[axis];
  if (name == "NumSubgroups") return ((size[0] * size[1] * size[2]) + lanes - 1) / lanes;
  if (name == "NumWorkgroups") return other("in.WorkgroupId", place.offset) + 1 + (inputs_->seed % 3);
  if (name == "HelperInvocation") return 0;
  if (name == "VertexIndex") return place.lane;
  if (name != "LocalInvocationIndex" && name != "LocalInvocationId" && name != "GlobalInvocationId")
    return std::nullopt;
  const uint64_t index = (other("in.SubgroupId", 0) * lanes) + place.lane;
  if (name == "LocalInvocationIndex") return index;
  const std::array<uint64_t, 3> local = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  return local[axis] + (name == "GlobalInvocationId" ? other("in.WorkgroupId", place.offset) * size[axis] : 0);
}

std::optional<uint64_t> World::pinned_value(const Space& space, Type type) const {
  for (const Variable* variable : space.variables) {
    if (variable->pinned) return variable->default_value;
    for (const Assumptions::Pin& pin : assumptions_.pins) {
      if (pin.constant == variable->name || pin.constant == cat(variable->location))
        return from_number(pin.value, type);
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

void World::check_assumptions(const Read& read) {
  const Space& space = interface_.space(read.place.space);
  if (space.storage == Storage::kInput) check_count(read);
  if (space.storage == Storage::kSpec &&
      pinned_value(space, read.value.type).value_or(read.value.bits) != read.value.bits) {
    broken_ = cat(interface_.name_of(read.place), " is pinned to another value");
  }
  const auto range = range_at(read.place);
  if (!range) return;
  const bool is_unsigned = interface_.leaf_at(read.place)->is_unsigned;
  if (!is_within(*range, read.value, is_unsigned))
    broken_ = cat(interface_.name_of(read.place), " is ", to_number(read.value, is_unsigned), ", outside [", range->low,
                  ", ", range->high, "]");
}

}  // namespace lockstep::interp
