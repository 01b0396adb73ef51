#include "ir/analysis/precision.h"

#include <algorithm>
#include <optional>

#include "ir/access.h"
#include "ir/sampler.h"

namespace lockstep {
namespace {

using enum PrecisionClass;

PrecisionClass operator|(PrecisionClass a, PrecisionClass b) {
  return static_cast<PrecisionClass>(static_cast<int>(a) | static_cast<int>(b));
}

bool has_relaxed_field(const DataType& type) {
  return is_relaxed(type.precision) || std::ranges::any_of(type.parts, has_relaxed_field);
}

bool is_always_high(const Instr& instr) {
  if (instr.op == Op::kTexture) return info(instr.message).asks_shape();
  if (instr.is(OpClass::kMemory)) return instr.op != Op::kLoad;
  return instr.info().has(kHighp) || instr.is(OpClass::kLane) || instr.is(OpClass::kSubgroup) ||
         instr.is(OpClass::kPipeline);
}

PrecisionClass declared(Precision precision, bool is_unsigned = false) {
  if (!is_relaxed(precision)) return kHigh;
  return is_unsigned ? kLowUnsigned : kLowSigned;
}

PrecisionClass class_of_load(const Instr& load) {
  const Access access = *resolve_access(load);
  if (access.precision == Precision::kNone) return kUndecided;
  return declared(access.precision, access.is_unsigned && load.type.is_int());
}

PrecisionClass class_of_texel(const Instr& tex) {
  const Variable& texture = *tex.variable;
  const DataType& texel = texture.is_descriptor_array() ? texture.type.parts[0] : texture.type;
  return declared(texture.precision, texel.is_unsigned && tex.type.is_int());
}

// The class of an instruction that has it whatever is declared.
std::optional<PrecisionClass> fixed_class(const Instr& instr) {
  if (instr.type.is_void() || (instr.type.is_bool() && !is_comparison(instr))) return kUndecided;
  const Type evaluated = is_comparison(instr) ? instr.src(0).type() : instr.type;
  return evaluated.bits != 32 || is_always_high(instr) ? std::optional(kHigh) : std::nullopt;
}

// The class of an instruction that does not take it from its sources.
std::optional<PrecisionClass> own_class(const Instr& instr) {
  if (const std::optional<PrecisionClass> fixed = fixed_class(instr)) return fixed;
  if (instr.precision != Precision::kNone) return declared(instr.precision, instr.has(kUnsigned) && on_integers(instr));
  if (instr.op == Op::kLoad) return class_of_load(instr);
  if (instr.op == Op::kTexture) return class_of_texel(instr);
  if (instr.op == Op::kCall) {
    const Function& callee = *instr.callee;
    if (callee.is_builtin && callee.has_body() && callee.return_precision == Precision::kNone) return std::nullopt;
    return declared(callee.return_precision);
  }
  if (instr.info().has(kLowResult)) return kLowSigned;
  if (instr.op == Op::kParam || instr.op == Op::kF2i || instr.op == Op::kF2u) return kHigh;
  return std::nullopt;
}

// What a source of class `source` adds to the class of `user`.
PrecisionClass contribution(const Instr& user, PrecisionClass source) {
  if (!is_low(source)) return source;
  if ((source | signedness_of(user.op)) == kHigh) return kHigh;
  return user.op == Op::kU2f ? kLowSigned : source;
}

}  // namespace

bool declares_relaxed_precision(const Shader& shader) {
  const auto is_declared = [](const Instr* instr) { return is_relaxed(instr->precision); };
  const auto in_variable = [](const auto& variable) {
    return is_relaxed(variable->precision) || has_relaxed_field(variable->type);
  };
  const auto in_function = [&](const auto& function) {
    return is_relaxed(function->return_precision) || std::ranges::any_of(function->params(), is_declared) ||
           std::ranges::any_of(function->instructions(), is_declared);
  };
  return std::ranges::any_of(shader.variables(), in_variable) || std::ranges::any_of(shader.functions(), in_function);
}

bool is_comparison(const Instr& instr) {
  return instr.is(OpClass::kAlu) && instr.type.is_bool() && !instr.src(0).type().is_bool();
}

bool on_integers(const Instr& instr) {
  return is_comparison(instr) ? instr.src(0).type().is_int() : instr.type.is_int();
}

bool has_narrow_form(const Instr& instr) {
  if (instr.type.is_bool()) return is_comparison(instr);
  if (instr.is(OpClass::kAlu)) return !instr.info().has(kHighp) && !instr.info().has(kLowResult);
  return instr.op == Op::kVec || instr.is_phi() || instr.is(OpClass::kDerivative);
}

Precision effective_precision(const Instr& instr) {
  return is_relaxed(instr.precision) && fixed_class(instr) ? Precision::kNone : instr.precision;
}

PrecisionClass signedness_of(Op op) {
  if (info(op).has(kUnsignedOp)) return kLowUnsigned;
  return info(op).has(kSignedOp) ? kLowSigned : kUndecided;
}

PrecisionAnalysis::PrecisionAnalysis(const Function& function, bool integers)
    : integers_(integers), classes_(function.id_bound()) {
  order_.reserve(function.id_bound());
  order_.assign(function.params().begin(), function.params().end());
  collect_instructions(function.body(), order_);
  ids_.reserve(order_.size());
  for (const Instr* instr : order_) {
    ids_.push_back(instr->id());
    classes_[instr->id()] = classes_[instr->id()] | initial_class(*instr);
    if (class_of(instr) != kUndecided) spread(instr);
  }
  // Only now, since a builtin that takes signed and unsigned values is high even if it returns a float.
  for (const Instr* instr : order_) {
    if (instr->type.is_float() && is_low(class_of(instr))) classes_[instr->id()] = kLowSigned;
  }
  narrowings_ = classes_;
  for (size_t i = order_.size(); i-- > 0;) {
    if (classes_[ids_[i]] == kUndecided) narrowings_[ids_[i]] = from_users(*order_[i]);
  }
}

std::vector<Instr*> PrecisionAnalysis::differences_from(const PrecisionAnalysis& earlier) const {
  std::vector<Instr*> different;
  for (size_t i = 0; i < order_.size(); ++i) {
    const uint32_t id = ids_[i];
    if (classes_[id] != look_up(earlier.classes_, id) || narrowings_[id] != look_up(earlier.narrowings_, id)) {
      different.push_back(order_[i]);
    }
  }
  return different;
}

// Before any class has spread to it. Constants spread none, so their width is looked at here.
PrecisionClass PrecisionAnalysis::initial_class(const Instr& instr) const {
  if (instr.type.is_int() && !integers_) return kHigh;
  if (const std::optional<PrecisionClass> own = own_class(instr)) return *own;
  const auto other_width = [](const Operand& source) { return !source.type().is_bool() && source.type().bits != 32; };
  const bool widths_may_differ = instr.op == Op::kCall || instr.info().has(kConversion);
  return widths_may_differ && std::ranges::any_of(instr.srcs(), other_width) ? kHigh : kUndecided;
}

void PrecisionAnalysis::raise(const Instr* instr) {
  classes_[instr->id()] = kHigh;
  spread(instr);
}

bool PrecisionAnalysis::is_inferred(const Instr& instr) const {
  if (instr.op == Op::kLoad || (instr.type.is_int() && !integers_)) return false;
  return !own_class(instr).has_value();
}

void PrecisionAnalysis::spread(const Instr* from) {
  changed_.push_back(from);
  while (!changed_.empty()) {
    const Instr* value = changed_.back();
    changed_.pop_back();
    if (value->type.is_bool()) continue;
    const PrecisionClass passed = value->type.is_float() && is_low(class_of(value)) ? kLowSigned : class_of(value);
    for (const Use& use : value->uses()) {
      const PrecisionClass combined = class_of(use.user) | contribution(*use.user, passed);
      if (combined == class_of(use.user) || !is_inferred(*use.user)) continue;
      classes_[use.user->id()] = combined;
      changed_.push_back(use.user);
    }
  }
}

PrecisionClass PrecisionAnalysis::from_users(const Instr& instr) const {
  if (!has_narrow_form(instr) || instr.type.is_bool() || instr.is_phi()) return kUndecided;
  PrecisionClass common = kUndecided;
  for (const Use& use : instr.uses()) {
    const Instr& user = *use.user;
    const bool calls_builtin = user.op == Op::kCall && user.callee->is_builtin && user.callee->has_body();
    if ((!has_narrow_form(user) && !calls_builtin) || !is_low(narrowing_of(&user))) return kUndecided;
    const bool is_unsigned = narrowing_of(&user) == kLowUnsigned || user.info().has(kUnsignedOp);
    common = common | (is_unsigned && instr.type.is_int() ? kLowUnsigned : kLowSigned);
  }
  return common;
}

}  // namespace lockstep
