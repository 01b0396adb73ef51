// Loads and stores, with their bounds.
#include <algorithm>

#include "ir/semantics/formula.h"
#include "smt/encode/encoder.h"
#include "smt/encode/ranges.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

bool is_plain_local(const Variable& variable) { return variable.storage == Storage::kLocal && !variable.is_volatile; }

// Others see what happens to it, but it has no place in the interface.
bool is_unnamed(const Variable& variable) {
  return variable.storage == Storage::kShared || (variable.storage == Storage::kLocal && variable.is_volatile);
}

// A mediump local of 16 bits is modelled as holding the same values in 32, like the variable that it was narrowed from.
Type stored_type(const Variable& variable, const Access& access) {
  const bool narrowed = variable.storage == Storage::kLocal && is_relaxed(access.precision) && access.type.bits == 16;
  return (narrowed ? access.type.with_bits(32) : access.type).scalar();
}

Word resize(Word value, Type type, bool is_unsigned) {
  if (type.is_float()) return formula::fconvert(value, type.bits);
  return is_unsigned ? formula::zext(value, type.bits) : formula::sext(value, type.bits);
}

}  // namespace

// Shared variables are not part of the interface. Any one-to-one naming is sound; this one tends to agree between a
// shader and its optimised form.
void Encoder::survey_memory() {
  if (!subject_.locals) subject_.locals.emplace(subject_.shader, before_ == nullptr ? "local.before." : "local.after.");
  std::vector<const Instr*> accesses;
  for (const auto& function : subject_.shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->is(OpClass::kMemory) && !is_plain_local(*instr->variable)) accesses.push_back(instr);
    }
  }
  for (const Instr* access : accesses) {
    if (is_unnamed(*access->variable) && access->op != Op::kStore) shared_names_[access->variable];
  }
  std::map<std::string, int> counts;
  for (const auto& variable : subject_.shader.variables()) {
    if (!shared_names_.contains(variable.get())) continue;
    const std::string shape =
        cat(variable->storage == Storage::kLocal ? "volatile." : "shared.", variable->type.length);
    shared_names_[variable.get()] = cat(shape, '.', counts[shape]++);
  }
  std::set<Space> written;
  std::map<std::string, std::set<const Variable*>> views;
  std::map<std::string, std::set<int>> widths;
  for (const Instr* access : accesses) {
    const Variable& variable = *access->variable;
    if (access->op == Op::kArrayLength || is_never_read(variable)) continue;
    const int width = resolve_access(*access)->type.bits;
    const Space space = variable.storage == Storage::kImage ? image_space(variable) : space_of(variable, width);
    if (access->op != Op::kLoad && space.is_shared()) written.insert(space);
    views[space.name].insert(&variable);
    widths[space.name].insert(space.width);
  }
  for (const Space& space : written) {
    if (views[space.name].size() > 1 && widths[space.name].size() > 1) {
      throw Unmodelled{"written buffers that may overlap and hold scalars of different sizes"};
    }
  }
  shared_spaces_.assign(written.begin(), written.end());
}

bool Encoder::is_never_read(const Variable& variable) const {
  return is_unnamed(variable) && !shared_names_.contains(&variable);
}

Space Encoder::space_of(const Variable& variable, int width) const {
  using Start = Space::Start;
  using Audience = Space::Audience;
  switch (variable.storage) {
    case Storage::kLocal:
      return {variable.is_volatile ? shared_names_.at(&variable) : "", width, Start::kUndefined, Audience::kLane};
    case Storage::kShared:
      return {shared_names_.at(&variable), width, Start::kUniform, Audience::kWorkgroup};
    case Storage::kOutput:
      return {variable.space(), width, Start::kUndefined, Audience::kNextStage};
    case Storage::kInput:
      return {variable.space(), width, variable.is_uniform() ? Start::kUniform : Start::kPerLane};
    default:
      return {variable.aliased ? "aliased" : variable.space(), width, Start::kUniform, Audience::kEveryone};
  }
}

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

// Under robust access, `in_bounds` says whether the access happens; any other index out of bounds is undefined
// behaviour.
Place Encoder::locate(const Instr& instr, const Access& access, Term& in_bounds) {
  const Variable& variable = *instr.variable;
  const Term descriptor = check_descriptor(
      instr, &variable, variable.is_descriptor_array() ? read(instr.src(0))[0].id : terms_.constant(32, 0),
      kNonUniformIndex);
  Place place{variable.aliased ? access.offset % kDescriptorStride : access.offset};
  for (const Access::Step& step : access.steps) {
    if (step.stride == kDescriptorStride && variable.aliased) continue;
    const Term bound = step.length != 0 ? terms_.constant(32, step.length) : array_length(instr);
    // A helper's stores and atomics never reach a buffer.
    const bool writes = instr.op != Op::kLoad && variable.storage == Storage::kBuffer;
    const Term reaches = writes ? terms_.both(lanes_.path, terms_.negate(is_helper())) : lanes_.path;
    const Term index =
        step.stride == kDescriptorStride ? descriptor : unclamped(read(instr.src(step.source))[0].id, bound, reaches);
    if (step.length == 0 && options_.assumptions.robust_buffers) {
      in_bounds = terms_.both(in_bounds, terms_.below(index, bound));
    } else if (step.stride != kDescriptorStride) {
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
  if (variable.aliased) {
    // Aliased buffers are windows on one space, each at an unknown multiple of the scalar's size.
    place.indices.push_back({terms_.call({cat("base.", variable.space())}, 32, {&descriptor, 1}),
                             static_cast<uint64_t>(access.type.scalar_bytes()), 0});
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
  const Access access = part ? part->access : *resolve_access(instr);
  Term in_bounds = kTrue;
  const Place place = locate(instr, access, in_bounds);
  if (instr.op == Op::kArrayLength) return define(instr, {lanes_.word(array_length(instr))});
  if (part ? !part->is_read : is_never_read(variable)) return;
  if (variable.is_volatile || (instr.op != Op::kLoad && instr.op != Op::kStore)) {
    const Term stride = terms_.constant(64, access.type.components > 1 ? access.component_stride : 0);
    return run_ordered_access(instr, place, {address_of(terms_, place), stride}, in_bounds);
  }
  Space space = space_of(variable, stored_type(variable, access).bits);
  if (part) space.name = part->name;
  // What nobody writes is the same on either side of an effect.
  if (variable.storage == Storage::kBuffer || variable.storage == Storage::kShared || variable.aliased)
    is_just_after_effect_ = false;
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
        subject_.shader.stage == Stage::kCompute) {
      throw Unmodelled{cat("a dynamic index into ", instr.variable->builtin)};
    }
    const std::optional<Term> known = known_value(*instr.variable, cell.offset);
    const Term value = known ? *known : read_cell(space, cell, stored);
    words[c] = resize(lanes_.word(terms_.ite(in_bounds, value, terms_.constant(stored.bits, 0))), instr.type, false);
    if (options_.assumptions.ranges.empty() || space.start == Space::Start::kUndefined) continue;
    std::vector<Term> indices;
    for (const Words& index : read_sources(instr)) indices.push_back(index[0].id);
    const Term start = known ? *known : out_.memory.initial(space, cell, instr.type.scalar());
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
  stored_types_.insert_or_assign(space, stored);
  for (int c = 0; c < access.type.components; ++c) {
    Place cell = place;
    cell.offset += c * access.component_stride;
    out_.memory.write(space, guard, std::move(cell),
                      relax(resize(value[c], stored, access.is_unsigned).id, access.type, narrowing(instr)), &instr);
  }
}

}  // namespace lockstep::smt
