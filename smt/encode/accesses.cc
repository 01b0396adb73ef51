// Loads and stores, with their bounds.
#include <algorithm>

#include "ir/semantics/formula.h"
#include "ir/sizes.h"
#include "smt/encode/encoder.h"
#include "smt/encode/ranges.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// A mediump local of 16 bits is modelled as holding the same values in 32, like the variable that it was narrowed from.
Type stored_type(const Variable& variable, const Access& access) {
  const bool narrowed = variable.storage == Storage::kLocal && is_relaxed(access.precision) && access.type.bits == 16;
  return (narrowed ? access.type.with_bits(32) : access.type).scalar();
}

Word resize(Word value, Type type, bool is_unsigned) {
  if (type.is_float()) return formula::fconvert(value, type.bits);
  return is_unsigned ? formula::zext(value, type.bits) : formula::sext(value, type.bits);
}

// A scalar of `width` bits from the cells that it covers, the lowest first.
template <typename CellAt>
Word assemble(int width, int cell_width, uint64_t offset, const CellAt& cell_at) {
  if (width == cell_width) return cell_at(offset);
  const Word low = assemble(width / 2, cell_width, offset, cell_at);
  return formula::concat(assemble(width / 2, cell_width, offset + (width / 16), cell_at), low);
}

template <typename Put>
void take_apart(Word value, int cell_width, uint64_t offset, const Put& put) {
  if (value.width == cell_width) return put(offset, value);
  take_apart(formula::zext(value, value.width / 2), cell_width, offset, put);
  take_apart(formula::high_half(value), cell_width, offset + (value.width / 16), put);
}

// The variable with room for any length that its arrays may be given.
Variable with_longest_arrays(Variable variable) {
  resize_arrays(variable, kLongestSizedArray);
  if (variable.storage == Storage::kShared && !variable.aliased) lay_out(variable.type, variable.storage);
  return variable;
}

}  // namespace

Term Encoder::is_helper() { return out_.memory.read(helper_space(), {}, lanes_.path, out_.memory.now()); }

// A clamp does nothing to an index that is within bounds on `path`, or that is so unless BEFORE has undefined
// behaviour. That covers each value that the index may take. Dropping it here makes all that follows the same terms in
// both.
Term Encoder::unclamped(Term index, Term bound, Term path) {
  constexpr int kClampDepth = 4;
  if (!subject_.is_idle_clamp || before_indices_.contains(index)) return index;
  std::vector<Term> level = {index};
  for (int depth = 0; depth < kClampDepth; ++depth) {
    for (const Term outer : std::exchange(level, {})) {
      if (terms_[outer].is_selection()) level.append_range(terms_[outer].args.subspan(1));
    }
    for (const Term inner : level) {
      const auto [first, last] = before_indices_.equal_range(inner);
      const auto covers = [&](const auto& entry) {
        const UndefinedBehaviour& risk = *entry.second;
        return risk.bounded->bound == bound && risk.loop == loop_ && terms_.implies(path, risk.bounded->path);
      };
      if (terms_[inner].is_constant() ||
          (std::none_of(first, last, covers) && !terms_.implies(path, terms_.below(inner, bound))))
        continue;
      if (subject_.is_idle_clamp(index, inner, bound)) return inner;
    }
  }
  return index;
}

// `path` lies within the current one.
void Encoder::require_below(const Instr& instr, Term index, Term bound, Term path) {
  const size_t known = out_.undefined_behaviour.size();
  add_undefined_behaviour(terms_.both(path, terms_.negate(terms_.below(index, bound))), instr);
  if (out_.undefined_behaviour.size() > known) out_.undefined_behaviour.back().bounded = {index, bound, path};
}

// Which addresses belong to a buffer is unknown, so AFTER may go only where BEFORE does.
Place Encoder::locate_address(const Instr& instr, const Access& access, Term path) {
  using namespace formula;
  const Word address = read(instr.src(0))[0];
  const uint64_t alignment = std::max<uint64_t>(instr.alignment, access.type.scalar_bytes());
  add_undefined_behaviour(terms_.both(path, (~eq(address & (alignment - 1), 0)).id), instr);
  const int step = cell_width(*instr.variable, access.type) / 8;
  for (int offset = 0; offset < access.type.components * access.type.scalar_bytes(); offset += step) {
    const Word cell = address + like(address, offset);
    const Term is_mapped = terms_.both(terms_.call({"is_mapped"}, 1, {&cell.id, 1}), (~ult(cell, kFirstAddress)).id);
    add_undefined_behaviour(terms_.both(path, terms_.negate(is_mapped)), instr);
  }
  return {0, {{address.id, 1, 0}}};
}

// By source, the lengths that specialisation constants give. An index that is no step is held to its own here.
std::map<uint32_t, Term> Encoder::sized_bounds(const Instr& instr, const Access& access) {
  std::map<uint32_t, Term> bounds;
  if (options_.free_constants.empty()) return bounds;
  // Import makes a function's local undefined at each call, as far as its default length goes.
  const bool only_forgets = instr.op == Op::kStore && instr.srcs().back().def->op == Op::kUndef;
  for (const auto& [source, formula] : sized_indices(instr)) {
    const Term bound = bounds[source] = size_of(formula, kLongestSizedArray);
    if (!only_forgets && !std::ranges::contains(access.steps, source, &Access::Step::source))
      require_below(instr, read(instr.src(source))[0].id, bound, lanes_.path);
  }
  return bounds;
}

// Under robust access, `in_bounds` says whether the access happens; any other index out of bounds is undefined
// behaviour.
Place Encoder::locate(const Instr& instr, const Access& access, Term& in_bounds) {
  const Variable& variable = *instr.variable;
  // A helper's stores and atomics never reach a buffer.
  const bool writes = instr.op != Op::kLoad && semantics_of(variable) == kBufferMemory && variable.is_writable();
  const Term reaches = writes ? terms_.both(lanes_.path, terms_.negate(is_helper())) : lanes_.path;
  if (variable.storage == Storage::kMemory) return locate_address(instr, access, reaches);
  const std::map<uint32_t, Term> sized = sized_bounds(instr, access);
  const Term descriptor = check_descriptor(
      instr, &variable, variable.is_descriptor_array() ? read(instr.src(0))[0].id : terms_.constant(32, 0),
      kNonUniformIndex);
  Place place{variable.aliased ? access.offset % kDescriptorStride : access.offset};
  for (const Access::Step& step : access.steps) {
    if (step.stride == kDescriptorStride && variable.aliased) continue;
    Term bound = step.length != 0 ? terms_.constant(32, step.length) : array_length(instr);
    if (const auto found = sized.find(step.source); found != sized.end()) bound = found->second;
    const Term index =
        step.stride == kDescriptorStride ? descriptor : unclamped(read(instr.src(step.source))[0].id, bound, reaches);
    if (step.length == 0 && options_.assumptions.robust_buffers) {
      in_bounds = terms_.both(in_bounds, terms_.below(index, bound));
    } else if (step.stride != kDescriptorStride && step.length != kEveryOffset) {
      require_below(instr, index, bound, reaches);
    }
    if (variable.storage == Storage::kPush && subject_.shader.vulkan_rules && picks_element(instr, step.source))
      require_uniform(instr, index, false, true);
    if (terms_[index].is_constant()) {
      place.offset += terms_[index].value * step.stride;
    } else {
      place.indices.push_back({index, step.stride, step.length});
    }
  }
  if (variable.may_overlap()) {
    // Aliased buffers are windows on one space, each at an unknown multiple of the cell's size.
    const int cell_bytes = access.type.is_bool() ? 4 : cell_width(variable, access.type) / 8;
    place.indices.push_back(
        {terms_.call({cat("base.", variable.space())}, options_.has_addresses ? 64 : 32, {&descriptor, 1}),
         static_cast<uint64_t>(cell_bytes), 0});
  }
  return place;
}

void Encoder::run_access(const Instr& instr) {
  const Variable& variable = *instr.variable;
  if (variable.storage == Storage::kImage) return run_image_access(instr);
  const auto constants = [&](uint32_t source) {
    const Node index = terms_[read(instr.src(source))[0].id];
    return index.is_constant() ? std::optional(index.value) : std::nullopt;
  };
  const std::optional<Locals::Part> part =
      is_plain_local(variable) ? std::optional(subject_.locals->locate(instr, constants)) : std::nullopt;
  if (part && !part->is_certain) out_.obligations.push_back({lanes_.path, loop_, out_.facts.size()});
  const bool is_sized = !part && !options_.free_constants.empty() && has_sized_array(variable);
  const Access access =
      part ? part->access : *(is_sized ? resolve_access(instr, with_longest_arrays(variable)) : resolve_access(instr));
  Term in_bounds = kTrue;
  const Place place = locate(instr, access, in_bounds);
  if (instr.op == Op::kArrayLength) return define(instr, {lanes_.word(array_length(instr))});
  if (part ? !part->is_read : is_never_read(variable)) return;
  if (variable.is_volatile || (instr.op != Op::kLoad && instr.op != Op::kStore) || !describe_coherence(instr).empty()) {
    const Term stride = terms_.constant(64, access.type.components > 1 ? access.component_stride : 0);
    return run_ordered_access(instr, place, {address_of(terms_, place), stride}, in_bounds);
  }
  Space space = space_of(variable, cell_width(variable, stored_type(variable, access)));
  if (part) space.name = part->name;
  // What nobody writes is the same on either side of an effect.
  if (space.is_shared() && (variable.is_writable() || variable.aliased)) is_just_after_effect_ = false;
  if (instr.op == Op::kLoad) return run_load(instr, access, space, place, in_bounds);
  run_store(instr, access, space, place, in_bounds);
}

// A cell that has not been written is undefined anew at each read.
Term Encoder::read_cell(const Space& space, const Place& place, Type type) {
  const Term unwritten = space.start == Space::Start::kUndefined
                             ? lanes_.undefined(terms_.constant(space.width, 0), mix(space.width, place.offset))
                             : kNoTerm;
  return out_.memory.read(space, place, lanes_.path, out_.memory.now(), type, unwritten);
}

void Encoder::run_load(const Instr& instr, const Access& access, const Space& space, const Place& place,
                       Term in_bounds) {
  const Type stored = stored_type(*instr.variable, access);
  Words words;
  for (int c = 0; c < instr.type.components; ++c) {
    Place cell = place;
    cell.offset += c * access.component_stride;
    if (!instr.variable->builtin.empty() && instr.variable->storage == Storage::kInput && !cell.indices.empty() &&
        has_workgroup(subject_.shader.stage) && !instr.variable->is_stage_data()) {
      throw Unmodelled{cat("a dynamic index into ", instr.variable->builtin)};
    }
    const std::optional<Term> known = known_value(*instr.variable, cell.offset);
    const Type cell_type = space.width == stored.bits ? stored : kI32.with_bits(space.width);
    const auto from_cells = [&](const auto& read_at) {
      return assemble(stored.bits, space.width, cell.offset,
                      [&](uint64_t offset) { return lanes_.word(read_at(Place{offset, cell.indices})); })
          .id;
    };
    const Term value = known ? *known : from_cells([&](const Place& at) { return read_cell(space, at, cell_type); });
    words[c] = resize(lanes_.word(terms_.ite(in_bounds, value, terms_.constant(stored.bits, 0))), instr.type, false);
    if (options_.assumptions.ranges.empty() || space.start == Space::Start::kUndefined) continue;
    std::vector<Term> indices;
    for (const Words& index : read_sources(instr)) indices.push_back(index[0].id);
    const Term start =
        known ? *known : from_cells([&](const Place& at) { return out_.memory.initial(space, at, cell_type); });
    const Term assumed = assumed_of(terms_, options_.assumptions.ranges, *instr.variable, indices, c, start,
                                    instr.type.scalar(), access.is_unsigned);
    add_fact(terms_.ite(place.indices.empty() ? kTrue : terms_.both(lanes_.path, in_bounds), assumed, kTrue));
  }
  define(instr, words);
}

void Encoder::run_store(const Instr& instr, const Access& access, const Space& space, const Place& place,
                        Term in_bounds) {
  const Type stored = stored_type(*instr.variable, access);
  Term guard = terms_.both(lanes_.path, in_bounds);
  if (space.is_shared()) guard = terms_.both(guard, terms_.negate(is_helper()));
  const Words value = read(instr.srcs().back());
  stored_types_.insert_or_assign(space, space.width == stored.bits ? stored : kI32.with_bits(space.width));
  for (int c = 0; c < access.type.components; ++c) {
    const Term whole = relax(resize(value[c], stored, access.is_unsigned).id, access.type, narrowing(instr));
    take_apart(
        lanes_.word(whole), space.width, place.offset + (c * access.component_stride),
        [&](uint64_t offset, Word cell) { out_.memory.write(space, guard, {offset, place.indices}, cell.id, &instr); });
  }
}

}  // namespace lockstep::smt
