// Loads and stores with their bounds, and the effects that others see in order.
#include <algorithm>

#include "ir/semantics/formula.h"
#include "ir/semantics/texels.h"
#include "smt/encode/encoder.h"
#include "smt/encode/ranges.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

bool is_private(const Variable& variable) {
  return variable.storage == Storage::kLocal || variable.storage == Storage::kShared;
}

// SPIR-V's Memory Semantics has its ordering in these bits.
constexpr uint32_t kOrderingBits = 0x1e;

// A mediump local of 16 bits is modelled as holding the same values in 32, like the variable that it was narrowed from.
Type stored_type(const Variable& variable, const Access& access) {
  const bool narrowed = variable.storage == Storage::kLocal && is_relaxed(access.precision) && access.type.bits == 16;
  return (narrowed ? access.type.with_bits(32) : access.type).scalar();
}

void widen_scalars(DataType& type) {
  if (type.shape == DataType::Shape::kValue && type.value.bits == 16) type.value.bits = 32;
  for (DataType& part : type.parts) widen_scalars(part);
}

Word resize(Word value, Type type, bool is_unsigned) {
  if (type.is_float()) return formula::fconvert(value, type.bits);
  return is_unsigned ? formula::zext(value, type.bits) : formula::sext(value, type.bits);
}

}  // namespace

// Locals and shared variables are not part of the interface. Any one-to-one naming is sound; this one tends to agree
// between a shader and its optimised form.
void Encoder::survey_memory() {
  std::vector<const Instr*> accesses;
  for (const auto& function : subject_.shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->is(OpClass::kMemory)) accesses.push_back(instr);
    }
  }
  for (const Instr* access : accesses) {
    if (is_private(*access->variable) && access->op != Op::kStore) private_names_[access->variable];
  }
  std::map<std::string, int> counts;
  for (const auto& variable : subject_.shader.variables()) {
    if (!private_names_.contains(variable.get())) continue;
    const std::string shape = cat(variable->storage == Storage::kLocal ? "local." : "shared.", variable->type.length);
    private_names_[variable.get()] = cat(shape, '.', counts[shape]++);
  }
  std::set<Space> written;
  std::map<std::string, std::set<const Variable*>> views;
  std::map<std::string, std::set<int>> widths;
  for (const Instr* access : accesses) {
    const Variable& variable = *access->variable;
    if (access->op == Op::kArrayLength || (is_private(variable) && !private_names_.contains(&variable))) continue;
    const int width = resolve_access(*access)->type.bits;
    const Space space = variable.storage == Storage::kImage ? image_space() : space_of(variable, width);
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

Space Encoder::space_of(const Variable& variable, int width) const {
  using Start = Space::Start;
  using Audience = Space::Audience;
  switch (variable.storage) {
    case Storage::kLocal:
      return {private_names_.at(&variable), width, Start::kUndefined, Audience::kLane};
    case Storage::kShared:
      return {private_names_.at(&variable), width, Start::kUniform, Audience::kWorkgroup};
    case Storage::kOutput:
      return {variable.space(), width, Start::kUndefined, Audience::kNextStage};
    case Storage::kInput:
      return {variable.space(), width, variable.is_uniform() ? Start::kUniform : Start::kPerLane};
    default:
      return {variable.aliased ? "aliased" : variable.space(), width, Start::kUniform, Audience::kEveryone};
  }
}

Term Encoder::is_helper() { return out_.memory.read(helper_space(), {}, lanes_.path, out_.memory.now()); }

// Under robust access, `in_bounds` says whether the access happens; any other index out of bounds is undefined
// behaviour.
Place Encoder::locate(const Instr& instr, const Access& access, Term& in_bounds) {
  const Variable& variable = *instr.variable;
  const Term descriptor = variable.is_descriptor_array() ? read(instr.src(0))[0].id : terms_.constant(32, 0);
  check_descriptor(instr, &variable, descriptor, kNonUniformIndex);
  Place place{variable.aliased ? access.offset % kDescriptorStride : access.offset};
  for (const Access::Step& step : access.steps) {
    if (step.stride == kDescriptorStride && variable.aliased) continue;
    const Term index = read(instr.src(step.source))[0].id;
    const Term fits = terms_.below(index, step.length != 0 ? terms_.constant(32, step.length) : array_length(instr));
    if (step.length == 0 && options_.assumptions.robust_buffers) {
      in_bounds = terms_.both(in_bounds, fits);
    } else if (step.stride != kDescriptorStride) {
      // A helper's stores and atomics never reach a buffer.
      const bool writes = instr.op != Op::kLoad && variable.storage == Storage::kBuffer;
      add_undefined_behaviour(terms_.negate(writes ? terms_.any(fits, is_helper()) : fits), instr);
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

// Nobody sees a local's layout, so it gets one that does not change when its scalars are narrowed.
Access Encoder::local_access(const Instr& instr) {
  const auto [entry, added] = local_layouts_.try_emplace(instr.variable, *instr.variable);
  if (added) {
    widen_scalars(entry->second.type);
    lay_out(entry->second.type, Storage::kLocal);
  }
  Instr moved = instr;
  moved.variable = &entry->second;
  Access access = *resolve_access(moved);
  access.type = resolve_access(instr)->type;
  return access;
}

void Encoder::run_access(const Instr& instr) {
  const Variable& variable = *instr.variable;
  if (variable.storage == Storage::kImage) return run_image_access(instr);
  const Access access = variable.storage == Storage::kLocal ? local_access(instr) : *resolve_access(instr);
  Term in_bounds = kTrue;
  const Place place = locate(instr, access, in_bounds);
  if (instr.op == Op::kArrayLength) return define(instr, {lanes_.word(array_length(instr))});
  if (is_private(variable) && !private_names_.contains(&variable)) return;
  if (variable.is_volatile || (instr.op != Op::kLoad && instr.op != Op::kStore)) {
    run_ordered_access(
        instr,
        {address_of(terms_, place), terms_.constant(64, access.type.components > 1 ? access.component_stride : 0)},
        in_bounds);
  } else if (instr.op == Op::kLoad) {
    run_load(instr, access, place, in_bounds);
  } else {
    run_store(instr, access, place, in_bounds);
  }
}

void Encoder::run_load(const Instr& instr, const Access& access, const Place& place, Term in_bounds) {
  const Type stored = stored_type(*instr.variable, access);
  const Space space = space_of(*instr.variable, stored.bits);
  Words words;
  for (int c = 0; c < instr.type.components; ++c) {
    Place cell = place;
    cell.offset += c * access.component_stride;
    if (!instr.variable->builtin.empty() && instr.variable->storage == Storage::kInput && !cell.indices.empty() &&
        subject_.shader.stage == Stage::kCompute) {
      throw Unmodelled{cat("a dynamic index into ", instr.variable->builtin)};
    }
    const std::optional<Term> known = known_value(*instr.variable, cell.offset);
    const bool starts_undefined = space.start == Space::Start::kUndefined;
    const Term unwritten =
        starts_undefined ? lanes_.undefined(terms_.constant(stored.bits, 0), mix(hash_text(space.name), cell.offset))
                         : kNoTerm;
    const Term value =
        known ? *known : out_.memory.read(space, cell, lanes_.path, out_.memory.now(), stored, unwritten);
    words[c] = resize(lanes_.word(terms_.ite(in_bounds, value, terms_.constant(stored.bits, 0))), instr.type, false);
    if (options_.assumptions.ranges.empty() || starts_undefined) continue;
    std::vector<Term> indices;
    for (const Words& index : read_sources(instr)) indices.push_back(index[0].id);
    const Term start = known ? *known : out_.memory.initial(space, cell, instr.type.scalar());
    const Term assumed = assumed_of(terms_, options_.assumptions.ranges, *instr.variable, indices, c, start,
                                    instr.type.scalar(), access.is_unsigned);
    add_fact(terms_.ite(place.indices.empty() ? kTrue : terms_.both(lanes_.path, in_bounds), assumed, kTrue));
  }
  define(instr, words);
}

void Encoder::run_store(const Instr& instr, const Access& access, const Place& place, Term in_bounds) {
  const Type stored = stored_type(*instr.variable, access);
  const Space space = space_of(*instr.variable, stored.bits);
  Term guard = terms_.both(lanes_.path, in_bounds);
  if (space.is_shared()) guard = terms_.both(guard, terms_.negate(is_helper()));
  const Words value = read(instr.srcs().back());
  for (int c = 0; c < access.type.components; ++c) {
    Place cell = place;
    cell.offset += c * access.component_stride;
    out_.memory.write(space, guard, std::move(cell),
                      relax(resize(value[c], stored, access.is_unsigned).id, access.type, narrowing(instr)), &instr);
  }
}

void Encoder::run_ordered_access(const Instr& instr, std::vector<Term> args, Term in_bounds) {
  const Variable& variable = *instr.variable;
  for (size_t i = index_count(instr); i < instr.num_srcs(); ++i) {
    const Words value = read(instr.src(i));
    const bool converts = variable.storage == Storage::kImage && instr.op == Op::kStore && options_.is_any_vulkan;
    for (int c = 0; c < instr.src(i).components; ++c)
      args.push_back((converts ? TexelFormat(variable).convert(c, value[c]) : value[c]).id);
  }
  const bool is_image = variable.storage == Storage::kImage;
  const std::string own = is_image ? image_space().name : space_of(variable, 0).name;
  std::vector<Space> published = shared_spaces_;
  if ((instr.pattern & kOrderingBits) == 0)
    std::erase_if(published, [&](const Space& space) { return space.name != own; });
  const Term happens =
      terms_.both(terms_.both(lanes_.path, in_bounds), instr.op == Op::kLoad ? kTrue : terms_.negate(is_helper()));
  const std::string name = cat(instr.info().name, ' ', info(instr.reduction).name, ' ', to_string(instr.type), " on ",
                               is_image ? variable.space() : own);
  Words result = add_effect(instr, name, happens, std::move(args), std::move(published));
  for (int c = 0; c < instr.type.components; ++c)
    result[c].id = terms_.ite(in_bounds, result[c].id, terms_.constant(instr.type.bits, 0));
  define(instr, result);
}

void Encoder::run_signal(const Instr& instr) {
  if (instr.op == Op::kDemote) {
    out_.memory.write(helper_space(), lanes_.path, {}, kTrue);
  } else if (instr.op == Op::kIsHelper) {
    define(instr, {lanes_.word(terms_.any(is_helper(), starts_as_helper()))});
  } else {
    add_effect(instr, std::string(instr.info().name), lanes_.path, {}, shared_spaces_);
  }
}

// The n-th effects of the two shaders share their unknown results; the goals see to it that they are the same effect.
Words Encoder::add_effect(const Instr& instr, std::string name, Term guard, std::vector<Term> args,
                          std::vector<Space> published) {
  const std::string version = cat("effect.", out_.effects.size());
  name += cat(" (scopes ", instr.scope, ' ', instr.execution_scope, ", semantics ", hex(instr.pattern), ')');
  const Effect& effect = out_.effects.emplace_back(std::move(name), instr.location, guard, std::move(args),
                                                   std::move(published), out_.memory.now(), loop_, out_.facts.size());
  for (const Space& space : effect.published) out_.memory.reset(space, guard, version, loop_);
  Words result;
  const Term lane = terms_.lane();
  for (int c = 0; c < instr.type.components; ++c) {
    result[c] = lanes_.word(
        terms_.call({.name = cat(version, '.', c, ':', instr.type.bits, '@', loop_), .space = version, .loop = loop_},
                    instr.type.bits, {&lane, 1}));
    terms_.set_type(result[c].id, instr.type.scalar());
  }
  return result;
}

}  // namespace lockstep::smt
