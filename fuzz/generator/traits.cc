#include "fuzz/generator/traits.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/sampler.h"
#include "ir/text/syntax.h"
#include "ir/validate/typing.h"

namespace lockstep::fuzz {
namespace {

using Meaning = decltype(Trait::has_meaning);

constexpr std::string_view kCoherentDecoration = "Coherent";

bool anywhere(const Shader& /*shader*/, const Instr& /*instr*/) { return true; }

bool has_result(const Shader& /*shader*/, const Instr& instr) {
  return !instr.type.is_void() && !instr.is(OpClass::kPipeline) && instr.op != Op::kForeignAccess;
}

bool on_floats(const Shader& /*shader*/, const Instr& instr) {
  if (instr.info().has(kArithmetic) || info(instr.reduction).has(kArithmetic)) return true;
  return instr.is(OpClass::kAlu) && (instr.type.is_float() || instr.src(0).type().is_float());
}

bool on_integers(const Shader& shader, const Instr& instr) {
  const bool compares = instr.is(OpClass::kAlu) && instr.type.is_bool() && instr.src(0).type().is_int();
  return compares || (instr.type.is_int() && has_result(shader, instr));
}

bool picks_operand(const Shader& /*shader*/, const Instr& instr) {
  return instr.op == Op::kFmin || instr.op == Op::kFmax || instr.op == Op::kFsat;
}

bool is_swizzle(const Shader& /*shader*/, const Instr& instr) {
  return instr.op == Op::kQuadSwizzle || instr.op == Op::kMaskedSwizzle;
}

bool is_message(const Shader& /*shader*/, const Instr& instr) { return instr.op == Op::kTexture; }

bool picks_descriptor(const Shader& /*shader*/, const Instr& instr) {
  return instr.variable != nullptr && instr.variable->is_descriptor_array();
}

// Of memory that the shader declares for its own use, and that no stage or foreign instruction gives a meaning.
bool is_access(const Shader& /*shader*/, const Instr& instr) {
  if (!instr.is(OpClass::kMemory) || instr.op == Op::kArrayLength || instr.op == Op::kForeignAccess) return false;
  const Variable& variable = *instr.variable;
  return variable.builtin.empty() && !instr.region()->function().is_builtin && !variable.is_varying() &&
         (semantics_of(variable) != 0 || variable.storage == Storage::kLocal) &&
         !has_attribute(variable.attributes, kForeignAttribute);
}

bool has_memory_model(const Shader& shader) { return has_attribute(shader.attributes, kMemoryModelAttribute); }

bool is_shared_access(const Shader& shader, const Instr& instr) {
  return is_access(shader, instr) && semantics_of(*instr.variable) != 0 && instr.variable->is_writable();
}

bool is_model_access(const Shader& shader, const Instr& instr) {
  return is_shared_access(shader, instr) && has_memory_model(shader) &&
         (instr.op == Op::kLoad || instr.op == Op::kStore);
}

bool is_descriptor_access(const Shader& shader, const Instr& instr) {
  return is_access(shader, instr) && !has_memory_model(shader) &&
         (instr.variable->storage == Storage::kBuffer || instr.variable->storage == Storage::kImage);
}

bool is_aliasable(const Shader& shader, const Instr& instr) {
  if (!is_access(shader, instr) || instr.variable->storage != Storage::kBuffer) return false;
  const std::optional<RunTimeArray> array = run_time_array(*instr.variable);
  return array && may_alias(shader, array->stride);
}

Meaning meaning_of(Flag flag) {
  switch (flag) {
    case kExact:
    case kPreserve:
    case kFlush:
      return on_floats;
    case kOpenNan:
      return picks_operand;
    case kUnsigned:
      return on_integers;
    case kFetchInactive:
      return is_swizzle;
    case kNonUniform:
    case kNonUniformIndex:
      return picks_descriptor;
    case kNonUniformSamplerIndex:
    case kPackedLayer:
    case kMlodInAi:
    case kResidency:
      return is_message;
    case kNonPrivate:
    case kCoherent:
    case kPlain:
      return is_model_access;
  }
  return anywhere;
}

// Gives the instruction what the flag needs to mean something.
void suit(Instr& instr, Flag flag, Random& random) {
  if (flag == kUnsigned && instr.has(flag) && !is_relaxed(instr.precision)) instr.precision = Precision::kMedium;
  if (flag == kPlain) instr.variable->is_volatile |= instr.has(flag);
  if (flag == kCoherent && instr.has(flag)) instr.flags |= kNonPrivate;
  if (flag == kNonPrivate && !instr.has(flag)) instr.flags &= ~kCoherent;
  if (flag == kCoherent || flag == kNonPrivate)
    instr.scope = !instr.has(kCoherent) ? 0 : random.chance(50) ? kQueueFamilyScope : kDeviceScope;
  for (size_t i = 0; flag == kPackedLayer && i < instr.num_srcs(); ++i) {
    if (is_integer_slot(instr, i) == instr.src(i).type().is_int()) continue;
    const uint64_t level = from_double(random.below(9) / 2.0, 32);
    instr.set_src(i, instr.has(flag) ? instr.region()->function().constant(kI32, {level + random.below(4)})
                                     : instr.region()->function().constant(kF32, {level}));
  }
}

Trait of_flag(Flag flag) {
  return {text::kFlagWords[std::countr_zero<uint16_t>(flag)], meaning_of(flag),
          [flag](const Instr& instr) { return instr.has(flag); },
          [flag](Instr& instr, Random& random) {
            instr.flags ^= flag;
            suit(instr, flag, random);
          }};
}

// It is an exception to `exact` or to `preserve`.
Trait of_permission(FastMath permission) {
  return {text::kFastMathWords[std::countr_zero<uint8_t>(permission)], on_floats,
          [permission](const Instr& instr) { return (instr.fast_math & permission) != 0; },
          [permission](Instr& instr, Random&) {
            instr.fast_math ^= permission;
            instr.flags |= permission < kAllowNoNan ? kExact : kPreserve;
          }};
}

template <typename Choice>
Trait of_choice(std::string_view name, Meaning meaning, Choice InstrData::* field, Choice choice) {
  return {name, meaning, [=](const Instr& instr) { return instr.*field == choice; },
          [=](Instr& instr, Random&) { instr.*field = instr.*field == choice ? Choice::kNone : choice; }};
}

Trait of_modifier(std::string_view name, bool Operand::* modifier) {
  return {name, [](const Shader&, const Instr& instr) { return instr.num_srcs() != 0; },
          [modifier](const Instr& instr) { return std::ranges::any_of(instr.srcs(), modifier); },
          [modifier](Instr& instr, Random& random) {
            const size_t index = random.below(instr.num_srcs());
            Operand source = instr.src(index);
            source.*modifier = !(source.*modifier);
            instr.set_src(index, source);
          }};
}

Trait of_qualifier(std::string_view name, Meaning meaning, bool Variable::* qualifier) {
  return {name, meaning, [qualifier](const Instr& instr) { return instr.variable && instr.variable->*qualifier; },
          [qualifier](Instr& instr, Random&) { instr.variable->*qualifier = !(instr.variable->*qualifier); }};
}

Trait of_decoration(std::string_view name, Meaning meaning) {
  return {name, meaning,
          [name](const Instr& instr) { return instr.variable && has_attribute(instr.variable->attributes, name); },
          [name](Instr& instr, Random&) {
            std::vector<Attribute>& attributes = instr.variable->attributes;
            if (std::erase(attributes, Attribute{std::string(name)}) == 0) attributes.push_back({std::string(name)});
          }};
}

std::vector<Trait> list_traits() {
  std::vector<Trait> traits;
  for (size_t bit = 0; bit < text::kFlagWords.size(); ++bit) traits.push_back(of_flag(static_cast<Flag>(1 << bit)));
  for (size_t bit = 0; bit < text::kFastMathWords.size(); ++bit)
    traits.push_back(of_permission(static_cast<FastMath>(1 << bit)));
  traits.append_range(std::array{
      of_choice("lowp", has_result, &InstrData::precision, Precision::kLow),
      of_choice("mediump", has_result, &InstrData::precision, Precision::kMedium),
      of_choice("highp", has_result, &InstrData::precision, Precision::kHigh),
      of_choice("sat", has_result, &InstrData::clamp, Clamp::kSat),
      of_choice("clamp_positive", has_result, &InstrData::clamp, Clamp::kPositive),
      of_choice("clamp_signed", has_result, &InstrData::clamp, Clamp::kSigned),
      of_modifier("abs", &Operand::abs),
      of_modifier("neg", &Operand::neg),
      of_modifier("invert", &Operand::invert),
      of_qualifier("volatile", is_access, &Variable::is_volatile),
      of_qualifier("aliased", is_aliasable, &Variable::aliased),
      of_decoration(kCoherentDecoration, is_descriptor_access),
  });
  return traits;
}

}  // namespace

std::span<const Trait> all_traits() {
  static const std::vector<Trait> kTraits = list_traits();
  return kTraits;
}

bool try_flip(const Trait& trait, const Shader& shader, Instr& instr, Random& random) {
  if (!trait.has_meaning(shader, instr)) return false;
  const InstrData data = instr;
  const Operands sources = instr.srcs();
  trait.flip(instr, random);
  const bool needs_mark = data.has(kNonUniform) && !instr.has(kNonUniform);
  if (!needs_mark && typing_fault(instr, instr.region()->function()).empty()) return true;
  static_cast<InstrData&>(instr) = data;
  for (size_t i = 0; i < sources.size(); ++i) instr.set_src(i, sources[i]);
  return false;
}

bool flip_any_trait(const Shader& shader, Instr& instr, Random& random) {
  SmallVector<const Trait*, 48> fitting;
  for (const Trait& trait : all_traits()) {
    if (trait.has_meaning(shader, instr)) fitting.push_back(&trait);
  }
  while (!fitting.empty()) {
    std::swap(fitting[random.below(fitting.size())], fitting.back());
    if (try_flip(*fitting.back(), shader, instr, random)) return true;
    fitting.pop_back();
  }
  return false;
}

bool may_alias(const Shader& shader, uint64_t element_bytes) {
  return std::ranges::all_of(shader.variables(), [&](const auto& variable) {
    return !variable->aliased || variable->storage != Storage::kBuffer ||
           run_time_array(*variable) == RunTimeArray{0, element_bytes};
  });
}

}  // namespace lockstep::fuzz
