// The memory instructions of a Subgroup: from indices to addresses, and from there to its own cells or the shared ones.
#include <algorithm>
#include <cmath>

#include "ir/attributes.h"
#include "ir/interp/machine/fill.h"
#include "ir/interp/machine/subgroup.h"
#include "ir/pipeline.h"
#include "ir/semantics/formula.h"
#include "ir/semantics/texels.h"
#include "support/strings.h"

namespace lockstep::interp {

const Access& Subgroup::access_of(const Instr& instr) {
  uint32_t& index = current_->accesses[instr.id()];
  if (index == kUnset) {
    index = static_cast<uint32_t>(accesses_.size());
    accesses_.push_back(resolve_access(instr).value());
    if (instr.variable->storage == Storage::kImage) accesses_.back().component_stride = kChannelStride;
  }
  return accesses_[index];
}

void Subgroup::require_uniform(Word index, std::string_view what, const Variable& variable) {
  const uint64_t* indices = domain_.bits(index);
  const int first = lowest(domain_.active);
  for (const int lane : Each(domain_.active)) {
    if (indices[lane] == indices[first]) continue;
    return stop(Ending::kUndefinedBehaviour, cat("lanes ", number_of(first), " and ", number_of(lane), " use indices ",
                                                 indices[first], " and ", indices[lane], " in ", variable.name, what));
  }
}

// VUID-RuntimeSpirv-subgroupSize-10149: the operand that stands for the resource must have NonUniform, unless the
// resource is the same in all lanes that access it together.
void Subgroup::check_descriptor(const Instr& instr, const Variable* variable, Word index, Flag mark) {
  if (variable == nullptr || !variable->is_descriptor_array()) return;
  steer_by(index);
  const uint32_t count = variable->type.length != 0 ? variable->type.length : kMaxDescriptors;
  for (const int lane : Each(domain_.active)) {
    if (domain_.bits(index)[lane] < count) continue;
    return stop(Ending::kUndefinedBehaviour,
                cat("lane ", number_of(lane), " uses index ", to_signed(domain_.bits(index)[lane], 32),
                    " in an array of ", count, " in ", variable->name));
  }
  if (instr.has(kNonUniform) || (instr.has(mark) && world_.inputs().lenient_non_uniform)) return;
  require_uniform(index, instr.has(mark) ? ", and NonUniform is not on the operand itself" : ", without NonUniform",
                  *variable);
}

Lanes Subgroup::locate_address(const Instr& instr, const Access& access, Word address) {
  undecided_indices_ = steer_by(address);
  const uint64_t alignment = std::max<uint64_t>(instr.alignment, access.type.scalar_bytes());
  for (const int lane : Each(instr.op != Op::kLoad ? domain_.active & ~discarded_ : domain_.active)) {
    const uint64_t at = domain_.bits(address)[lane];
    if (at >= kFirstAddress && at % alignment == 0) continue;
    stop(Ending::kUndefinedBehaviour,
         cat("lane ", number_of(lane), " uses the address ", hex(at),
             at < kFirstAddress ? ", where no buffer lies" : cat(", which is not aligned to ", alignment)),
         true);
  }
  for (const int lane : Each(domain_.active)) offsets_[lane] = domain_.bits(address)[lane];
  return domain_.active;
}

// SPV_EXT_mesh_shader wants the counts set first, and VUID-RuntimeSpirv-MeshEXT-12332 and -12333 each index below them.
void Subgroup::check_mesh_output(const Variable& output, Word index) {
  if (!workgroup_.mesh_counts)
    return stop(Ending::kUndefinedBehaviour, cat(output.name, " is written before the mesh's counts are set"));
  const uint64_t count = (*workgroup_.mesh_counts)[is_per_primitive(output) ? 1 : 0];
  for (const int lane : Each(domain_.active)) {
    if (domain_.bits(index)[lane] >= count)
      stop(Ending::kUndefinedBehaviour,
           cat("lane ", number_of(lane), " writes ", output.name, " beyond the count of ", count));
  }
}

// Fills `offsets_` for the active lanes. Gives those whose access takes place.
Lanes Subgroup::locate(const Instr& instr, const Access& access, uint32_t space, std::span<const Words> sources) {
  const Variable& variable = *instr.variable;
  Lanes lanes = domain_.active;
  undecided_indices_ = 0;
  if (variable.storage == Storage::kMemory) return locate_address(instr, access, sources[0][0]);
  if (shader_.stage == Stage::kMesh && variable.is_per_vertex() && variable.is_writable())
    check_mesh_output(variable, sources[0][0]);
  if (variable.is_descriptor_array()) check_descriptor(instr, &variable, sources[0][0], kNonUniformIndex);
  if (variable.storage == Storage::kImage) {
    for (size_t i = 0; i < kImageIndices; ++i) undecided_indices_ |= steer_by(sources[i][0]);
    for (const int lane : Each(lanes)) {
      std::array<uint64_t, kImageIndices> indices{};
      for (size_t i = 0; i < kImageIndices; ++i) indices[i] = domain_.bits(sources[i][0])[lane];
      offsets_[lane] = texel_address(indices);
    }
    return lanes;
  }

  for (const int lane : Each(lanes)) offsets_[lane] = access.offset;
  for (const Access::Step& step : access.steps) {
    const Word index = sources[step.source][0];
    undecided_indices_ |= steer_by(index);
    // VUID-RuntimeSpirv-None-04745.
    if (variable.storage == Storage::kPush && shader_.vulkan_rules && picks_element(instr, step.source))
      require_uniform(index, ", whose arrays of push constants need a uniform one", variable);
    const uint64_t* indices = domain_.bits(index);
    const bool has_one_length = step.length != 0 || !variable.is_descriptor_array();
    uint32_t length = step.length != 0 ? step.length : world_.length(space, variable, 0);
    for (const int lane : Each(lanes)) {
      if (!has_one_length) length = world_.length(space, variable, offsets_[lane]);
      offsets_[lane] += indices[lane] * step.stride;
      if (step.length == kEveryOffset) {
        if (indices[lane] % access.type.scalar_bytes() == 0) continue;
        stop(Ending::kUndefinedBehaviour, cat("lane ", number_of(lane), " uses the offset ", indices[lane], " in ",
                                              variable.name, ", which is not aligned"));
        return 0;
      }
      // An index is signed, however long the array is.
      if (indices[lane] < std::min<uint64_t>(length, sign_bit(32))) continue;
      lanes &= ~only(lane);
      if (stopped() || (step.length == 0 && world_.assumptions().robust_buffers)) continue;
      if (has(discarded_, lane) && instr.op != Op::kLoad && variable.storage == Storage::kBuffer) continue;
      stop(Ending::kUndefinedBehaviour,
           cat("lane ", number_of(lane), " uses index ", to_signed(indices[lane], 32), " in an array of ", length,
               " in ", variable.name),
           length == 0);
    }
  }
  return lanes;
}

Subgroup::LaneCell& Subgroup::lane_cell(uint32_t space, uint64_t offset, Type type, Lanes reading) {
  LaneCell& cell = lane_cells_[{space, kAllLanes, offset}];
  const Space& holder = world_.interface().space(space);
  const bool is_input = holder.storage == Storage::kInput || holder.variables.front()->is_incoming_payload();
  if (cell.type.is_void()) {
    cell = {{&domain_, domain_.add_lasting(1), type.bits}, type};
    domain_.fill(cell.word, 0);
    if (!is_input) domain_.make_undefined(cell.word, ~Lanes{0});
  } else if (cell.type.bits != type.bits) {
    stop(Ending::kUnsupported, cat(world_.interface().name_of({space, kAllLanes, offset}), " is used at two widths"));
  }
  if (!is_input) return cell;
  for (const int lane : Each(reading & ~cell.ready))
    domain_.bits(cell.word)[lane] = world_.read({space, number_of(lane), offset}, type);
  cell.ready |= reading;
  return cell;
}

void Subgroup::store_lanes(uint32_t space, uint64_t offset, Type type, Word value) {
  LaneCell& cell = lane_cell(space, offset, type, 0);
  const uint64_t* old_bits = domain_.bits(cell.word);
  const uint64_t* new_bits = domain_.bits(value);
  for (const int lane : Each(domain_.active)) {
    if (old_bits[lane] != new_bits[lane])
      memory_.note_change({space, number_of(lane), offset}, old_bits[lane], new_bits[lane]);
  }
  domain_.assign(cell.word, value);
  cell.ready |= domain_.active;
}

// Lanes that have the same address are served together.
Word Subgroup::access_lane_cells(const InstrData& instr, uint32_t space, uint64_t shift, Type type, Word value) {
  const Lanes lanes = domain_.active;
  Word result;
  for (Lanes waiting = lanes; waiting != 0; waiting &= ~domain_.active) {
    const uint64_t offset = offsets_[lowest(waiting)];
    domain_.active = waiting;
    for (const int lane : Each(waiting)) {
      if (offsets_[lane] != offset) domain_.active &= ~only(lane);
    }
    if (instr.op == Op::kStore) {
      store_lanes(space, offset + shift, type, value);
      continue;
    }
    const Word cell = lane_cell(space, offset + shift, type, domain_.active).word;
    if (result.domain == nullptr) result = domain_.active == lanes ? cell : domain_.temporary(type.bits);
    domain_.assign(result, cell);
  }
  domain_.active = lanes;
  return result;
}

Word Subgroup::access_shared_cells(const Instr& instr, uint32_t space, uint64_t shift, Type type, Word expected,
                                   Word value) {
  const Word result = domain_.constant(type.bits, 0);
  const bool writes = value.domain != nullptr;
  const bool constant = !world_.interface().space(space).writable;
  if (writes && instr.op != Op::kStore) domain_.make_undefined(result, domain_.active & discarded_);
  int previous = kAllLanes;
  for (const int lane : Each(writes ? domain_.active & ~discarded_ : domain_.active)) {
    const Place place{space, kAllLanes, offsets_[lane] + shift};
    const auto in_lane = [&](Word word) { return word.domain != nullptr ? domain_.get(word, lane) : LaneValue{}; };
    if (instr.op == Op::kStore) {
      memory_.store(domain_, place, type, number_of(lane), in_lane(value));
    } else if (instr.op != Op::kLoad) {
      domain_.set(result, lane,
                  memory_.atomic(domain_, instr, place, type, number_of(lane), in_lane(expected), in_lane(value)));
    } else if (constant && previous != kAllLanes && offsets_[previous] == offsets_[lane]) {
      domain_.set(result, lane, domain_.get(result, previous));
    } else {
      domain_.set(result, lane, memory_.load(domain_, place, type, number_of(lane)));
    }
    previous = lane;
  }
  return result;
}

// A channel of a texel as its image's format holds it. Its rounding is left to the error bound.
Word Subgroup::in_format(const Instr& instr, int channel, Word value) {
  const TexelFormat format(*instr.variable);
  const DataType& texel = element_of(*instr.variable);
  const Word held = domain_.copy(format.convert(channel, value));
  if (!format.has_channel(channel)) return held;
  for (const int lane : Each(domain_.active)) {
    LaneValue scalar = domain_.get(held, lane);
    const double error = format.rounding(channel, to_number({texel.value.scalar(), scalar.bits}, texel.is_unsigned));
    if (error == 0) continue;
    if (instr.op == Op::kStore) {
      scalar.bound.raise(std::isinf(error) ? Level::kAnything : Level::kTouched, Choice::kFormat);
      scalar.bound.error += error;
    } else if (std::isinf(error)) {
      scalar.bits &= texel.value.is_float() ? 0 : 1;
    }
    domain_.set(held, lane, scalar);
  }
  return held;
}

void Subgroup::access_memory(const Instr& instr) {
  const Variable& variable = *instr.variable;
  if (world_.interface().has_memory_model()) memory_.coherence = coherence_of(shader_, instr);
  if (instr.op == Op::kForeignAccess) return run_foreign(instr);
  if (variable.pinned) return define(instr, {}, {domain_.constant(instr.type.bits, variable.default_value)});
  if (variable.builtin == "SubgroupId" && world_.inputs().whole_workgroup)
    return define(instr, {}, {domain_.constant(32, domain_.first_lane / world_.inputs().subgroup_size)});
  const Access& access = access_of(instr);
  const std::span<const Words> sources = read_sources(instr);
  const uint32_t declared = world_.interface().space_of(shader_, variable);
  const uint32_t space = world_.backing(declared);
  const Lanes active = domain_.active;
  const Lanes inside = locate(instr, access, declared, sources);
  if (stopped() || load_for_decoder(instr, access)) return;
  if (instr.op == Op::kArrayLength) {
    const Word length = domain_.temporary(32);
    for (const int lane : Each(active)) domain_.bits(length)[lane] = world_.length(declared, variable, offsets_[lane]);
    return define(instr, instr.srcs(), {length});
  }
  if (variable.is_volatile) memory_.note_outside_influence();
  for (const int lane : Each(world_.overlaps(declared) ? inside : 0)) offsets_[lane] %= kDescriptorStride;

  const size_t values = sources.size() - index_count(instr);
  Words value = values > 0 ? narrowed(sources.back(), access.type, narrowing_of(instr)) : Words{};
  const Words expected = values > 1 ? sources[sources.size() - 2] : Words{};
  const bool per_lane = world_.interface().space(space).per_lane;
  const bool has_format = variable.storage == Storage::kImage && shader_.vulkan_rules;
  const Type type = access.type.scalar();
  const auto place_of = [&](int lane, int c) {
    return Place{space, per_lane ? number_of(lane) : kAllLanes, offsets_[lane] + (c * access.component_stride)};
  };
  if (values > 0 && undecided_indices_ != 0) mark_store(instr, undecided_indices_);

  Words result;
  domain_.active = inside;
  for (int c = 0; c < access.type.components; ++c) {
    const uint64_t shift = c * access.component_stride;
    if (has_format && instr.op == Op::kStore) value[c] = in_format(instr, c, value[c]);
    result[c] = per_lane && inside != 0 ? access_lane_cells(instr, space, shift, type, value[c])
                                        : access_shared_cells(instr, space, shift, type, expected[c], value[c]);
    if (instr.type.is_void()) continue;
    if (has_format && instr.op == Op::kLoad) result[c] = in_format(instr, c, result[c]);
    Lanes undecided = undecided_indices_;
    for (const int lane : Each(workgroup_.undecided.empty() ? 0 : inside))
      undecided |= workgroup_.undecided.at(place_of(lane, c)) ? only(lane) : 0;
    // "HelperInvocation" is undefined after a demote, unless the variable is volatile and so imported as is_helper.
    const Lanes stale = demoted_ != 0 && variable.builtin == "HelperInvocation" ? demoted_ & inside : 0;
    if ((undecided | stale) == 0) continue;
    result[c] = domain_.copy(result[c]);
    make_anything(result[c], undecided, outcome_.control.why);
    domain_.make_undefined(result[c], stale);
  }
  domain_.active = active;
  if (!instr.type.is_void()) define(instr, instr.srcs(), result);

  if (settings_.observer == nullptr) return;
  if (instr.type.is_void()) settings_.observer->on_value(domain_, instr, instr.srcs(), value);
  for (const int lane : Each(inside)) {
    for (int c = 0; c < access.type.components; ++c)
      settings_.observer->on_access(instr, place_of(lane, c), number_of(lane), c);
  }
}

void Subgroup::collect_outputs(std::vector<Written>& out) {
  for (const auto& [place, cell] : lane_cells_.entries()) {
    const Space& space = world_.interface().space(place.space);
    if (space.storage != Storage::kOutput && !space.variables.front()->is_incoming_payload()) continue;
    // What a geometry shader has not emitted is lost.
    if (shader_.stage == Stage::kGeometry && place.offset < kEventStride &&
        space.variables.front()->builtin != "events" &&
        place.space != world_.interface().event_space(Op::kEmitVertex, false))
      continue;
    for (const int lane : Each(cell.ready & ~discarded_))
      out.push_back(
          {{place.space, number_of(lane), place.offset}, cell.type, number_of(lane), domain_.get(cell.word, lane)});
  }
}

std::optional<Written> Subgroup::output_at(const Place& place) {
  const int lane = place.lane - domain_.first_lane;
  const LaneCell* cell = lane_cells_.find({place.space, kAllLanes, place.offset});
  if (cell == nullptr || !has(cell->ready & ~discarded_, lane)) return std::nullopt;
  return Written{place, cell->type, place.lane, domain_.get(cell->word, lane)};
}

}  // namespace lockstep::interp
