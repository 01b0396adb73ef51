// The memory instructions of a Machine: from indices to addresses, and from there to the cells of its Memory.
#include <algorithm>

#include "ir/interp/machine/machine.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

bool is_observable(const Space& space) { return space.storage != Storage::kShared && space.storage != Storage::kLocal; }

}  // namespace

const Access& Machine::access_of(const Instr& instr) {
  uint32_t& index = current_->accesses[instr.id()];
  if (index == kUnset) {
    index = static_cast<uint32_t>(accesses_.size());
    accesses_.push_back(resolve_access(instr).value());
    if (instr.variable->storage == Storage::kImage) accesses_.back().component_stride = kChannelStride;
  }
  return accesses_[index];
}

// Fills `offsets_` for the active lanes. Gives those whose access takes place.
Lanes Machine::locate(const Instr& instr, const Access& access, uint32_t space, std::span<const Words> sources) {
  Lanes lanes = domain_.active;
  if (instr.variable->storage == Storage::kImage) {
    for (size_t i = 0; i < kImageIndices; ++i) steer_by(sources[i][0]);
    for (const int lane : Each(lanes)) {
      std::array<uint64_t, kImageIndices> indices{};
      for (size_t i = 0; i < kImageIndices; ++i) indices[i] = domain_.bits(sources[i][0])[lane];
      offsets_[lane] = texel_address(indices);
    }
    return lanes;
  }
  for (const int lane : Each(lanes)) offsets_[lane] = access.offset;
  for (const Access::Step& step : access.steps) {
    steer_by(sources[step.source][0]);
    const uint64_t* indices = domain_.bits(sources[step.source][0]);
    for (const int lane : Each(lanes)) {
      const uint32_t length = step.length != 0 ? step.length : world_.length(space, offsets_[lane]);
      offsets_[lane] += indices[lane] * step.stride;
      // An index is signed, however long the array is.
      if (indices[lane] < std::min<uint64_t>(length, sign_bit(32))) continue;
      lanes &= ~only(lane);
      if (stopped() || (step.length == 0 && world_.assumptions().robust_buffers)) continue;
      stop(Ending::kUndefinedBehaviour, cat("lane ", lane, " uses index ", to_signed(indices[lane], 32),
                                            " in an array of ", length, " in ", instr.variable->name));
    }
  }
  return lanes;
}

// Lanes that have the same address are served together.
Word Machine::access_lane_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word value) {
  const Lanes lanes = domain_.active;
  Word result;
  for (Lanes waiting = lanes; waiting != 0; waiting &= ~domain_.active) {
    const uint64_t offset = offsets_[lowest(waiting)];
    domain_.active = waiting;
    for (const int lane : Each(waiting)) {
      if (offsets_[lane] != offset) domain_.active &= ~only(lane);
    }
    if (instr.op == Op::kStore) {
      memory_.store_lanes(space, offset + shift, type, value);
      continue;
    }
    const Word cell = memory_.lane_cell(space, offset + shift, type, domain_.active).word;
    if (result.domain == nullptr) result = domain_.active == lanes ? cell : domain_.temporary(type.bits);
    domain_.assign(result, cell);
  }
  domain_.active = lanes;
  return result;
}

Word Machine::access_shared_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word expected,
                                  Word value) {
  const Word result = domain_.constant(type.bits, 0);
  const bool writes = value.domain != nullptr;
  const bool constant = !world_.interface().space(space).writable;
  if (writes && instr.op != Op::kStore) domain_.make_undefined(result, domain_.active & outcome_.discarded);
  int previous = kAllLanes;
  for (const int lane : Each(writes ? domain_.active & ~outcome_.discarded : domain_.active)) {
    const Place place{space, kAllLanes, offsets_[lane] + shift};
    const auto in_lane = [&](Word word) { return word.domain != nullptr ? domain_.get(word, lane) : LaneValue{}; };
    if (instr.op == Op::kStore) {
      memory_.store(place, type, lane, in_lane(value));
    } else if (instr.op != Op::kLoad) {
      domain_.set(result, lane, memory_.atomic(instr, place, type, lane, in_lane(expected), in_lane(value)));
    } else if (constant && previous != kAllLanes && offsets_[previous] == offsets_[lane]) {
      domain_.set(result, lane, domain_.get(result, previous));
    } else {
      domain_.set(result, lane, memory_.load(place, type, lane));
    }
    previous = lane;
  }
  return result;
}

void Machine::access_memory(const Instr& instr) {
  const Access& access = access_of(instr);
  const std::span<const Words> sources = read_sources(instr);
  const uint32_t declared = world_.interface().space_of(shader_, *instr.variable);
  const uint32_t space = world_.backing(declared);
  const Lanes active = domain_.active;
  const Lanes inside = locate(instr, access, declared, sources);
  if (stopped()) return;
  if (instr.op == Op::kArrayLength) {
    const Word length = domain_.temporary(32);
    for (const int lane : Each(active)) domain_.bits(length)[lane] = world_.length(declared, offsets_[lane]);
    return define(instr, instr.srcs(), {length});
  }
  if (instr.variable->is_volatile) memory_.note_outside_influence();

  const size_t values = sources.size() - index_count(instr);
  const Words value = values > 0 ? narrowed(sources.back(), access.type, narrowing_of(instr)) : Words{};
  const Words expected = values > 1 ? sources[sources.size() - 2] : Words{};
  const bool per_lane = world_.interface().space(space).per_lane;
  const Type type = access.type.scalar();
  Words result;
  domain_.active = inside;
  for (int c = 0; c < access.type.components; ++c) {
    const uint64_t shift = c * access.component_stride;
    result[c] = per_lane && inside != 0 ? access_lane_cells(instr, space, shift, type, value[c])
                                        : access_shared_cells(instr, space, shift, type, expected[c], value[c]);
  }
  domain_.active = active;
  if (!instr.type.is_void()) define(instr, instr.srcs(), result);

  if (settings_.observer == nullptr) return;
  if (instr.type.is_void()) settings_.observer->on_value(domain_, instr, instr.srcs(), value);
  for (const int lane : Each(inside)) {
    for (int c = 0; c < access.type.components; ++c) {
      const Place place{space, per_lane ? lane : kAllLanes, offsets_[lane] + (c * access.component_stride)};
      settings_.observer->on_access(instr, place, lane, c);
    }
  }
}

void Machine::collect_writes(std::vector<Written>& out) {
  out.clear();
  const Interface& interface = world_.interface();
  for (const auto& [place, cell] : memory_.lane_cells().entries()) {
    if (interface.space(place.space).storage != Storage::kOutput) continue;
    for (const int lane : Each(cell.ready & ~outcome_.discarded))
      out.push_back({{place.space, lane, place.offset}, cell.type, lane, domain_.get(cell.word, lane)});
  }
  for (const auto& [place, cell] : memory_.shared_cells().entries()) {
    if (cell.writer != kAllLanes && is_observable(interface.space(place.space)))
      out.push_back({place, cell.type, cell.writer, cell.value});
  }
}

std::optional<Machine::Written> Machine::written_at(const Place& place) {
  if (place.lane == kAllLanes) {
    const SharedCell* cell = memory_.shared_cells().find(place);
    if (cell == nullptr || cell->writer == kAllLanes) return std::nullopt;
    return Written{place, cell->type, cell->writer, cell->value};
  }
  const LaneCell* cell = memory_.lane_cells().find({place.space, kAllLanes, place.offset});
  if (cell == nullptr || !has(cell->ready & ~outcome_.discarded, place.lane)) return std::nullopt;
  return Written{place, cell->type, place.lane, domain_.get(cell->word, place.lane)};
}

}  // namespace lockstep::interp
