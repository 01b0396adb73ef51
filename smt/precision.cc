#include "smt/precision.h"

#include <algorithm>
#include <vector>

#include "ir/access.h"
#include "ir/sampler.h"

namespace lockstep::smt {
namespace {

// Combining two classes is their union, so that a signed and an unsigned low value make a high one.
using Class = uint8_t;
constexpr Class kUndecided = 0;
constexpr Class kLowSigned = 1;
constexpr Class kLowUnsigned = 2;
constexpr Class kHigh = kLowSigned | kLowUnsigned;

Class declared(Precision precision, bool is_unsigned, Class otherwise) {
  if (precision == Precision::kNone) return otherwise;
  if (!is_relaxed(precision)) return kHigh;
  return is_unsigned ? kLowUnsigned : kLowSigned;
}

Class declared(const Instr& instr, Class otherwise) {
  const bool on_floats =
      instr.type.is_float() || (instr.type.is_bool() && instr.num_srcs() > 0 && instr.src(0).type().is_float());
  return declared(instr.precision, instr.has(kUnsigned) && !on_floats, otherwise);
}

Class of_memory(const Instr& instr) {
  const Access access = *resolve_access(instr);
  return declared(access.precision, access.is_unsigned && access.type.is_int(), kUndecided);
}

bool is_computed(const Instr& instr) {
  return instr.is(OpClass::kAlu) || instr.is(OpClass::kDerivative) || instr.op == Op::kVec || instr.is_phi();
}

class Rule {
 public:
  explicit Rule(const Function& function) : function_(function), classes_(function.id_bound(), kUndecided) {
    for (const Instr* param : function.params()) classes_[param->id()] = of_result(*param);
    std::vector<Instr*> pending = function.instructions();
    std::ranges::reverse(pending);
    while (!pending.empty()) {
      const Instr& instr = *pending.back();
      pending.pop_back();
      const Class merged = classes_[instr.id()] | of_result(instr);
      if (merged == classes_[instr.id()]) continue;
      classes_[instr.id()] = merged;
      for (const Use use : instr.uses()) pending.push_back(use.user);
    }
  }

  std::vector<Narrowing> permitted() const {
    std::vector<Narrowing> table(function_.id_bound(), Narrowing::kNone);
    for (const Instr* param : function_.params()) table[param->id()] = narrowing(classes_[param->id()]);
    std::vector<Instr*> order = function_.instructions();
    for (const Instr* instr : order) table[instr->id()] = narrowing(of_evaluation(*instr));
    std::ranges::reverse(order);
    for (const Instr* instr : order) {
      if (follows_its_users(*instr)) table[instr->id()] = narrowing(of_users(*instr, table));
    }
    return table;
  }

 private:
  static Narrowing narrowing(Class value) {
    if (value == kLowSigned) return Narrowing::kSigned;
    return value == kLowUnsigned ? Narrowing::kUnsigned : Narrowing::kNone;
  }

  Class of_source(const Operand& source) const {
    if (source.type().is_bool()) return kUndecided;
    return source.type().bits == 32 ? classes_[source.def->id()] : kHigh;
  }

  Class of_sources(const Instr& instr) const {
    Class combined = kUndecided;
    for (const Operand& source : instr.srcs()) combined |= of_source(source);
    if (combined == kUndecided) return combined;
    if (instr.info().has(kUnsignedOp)) combined |= kLowUnsigned;
    if (instr.info().has(kSignedOp)) combined |= kLowSigned;
    return instr.type.is_float() && combined == kLowUnsigned ? kLowSigned : combined;
  }

  Class of_result(const Instr& instr) const {
    if (instr.type.is_bool() || instr.type.is_void()) return kUndecided;
    if (instr.type.bits != 32 || instr.info().has(kHighp)) return kHigh;
    switch (instr.op) {
      case Op::kParam:
      case Op::kF2i:
      case Op::kF2u:
        return declared(instr, kHigh);
      case Op::kLoad:
        return declared(instr, of_memory(instr));
      case Op::kTexture:
        return info(instr.message).asks_shape() ? kHigh : declared(instr, of_texture(instr));
      case Op::kCall:
        return declared(instr, of_call(instr));
      default:
        break;
    }
    if (!is_computed(instr)) return kHigh;
    if (instr.info().has(kLowResult)) return declared(instr, kLowSigned);
    return declared(instr, of_sources(instr));
  }

  static Class of_texture(const Instr& tex) {
    const Variable& texture = *tex.variable;
    const DataType& texel = texture.is_descriptor_array() ? texture.type.parts[0] : texture.type;
    return declared(texture.precision, texel.is_unsigned && tex.type.is_int(), kHigh);
  }

  Class of_call(const Instr& call) const {
    const Function& callee = *call.callee;
    return declared(callee.return_precision, false, callee.is_builtin && callee.has_body() ? of_sources(call) : kHigh);
  }

  Class of_evaluation(const Instr& instr) const {
    if (instr.op == Op::kStore) {
      const Storage storage = instr.variable->storage;
      const bool is_private = storage == Storage::kLocal || storage == Storage::kOutput || storage == Storage::kImage;
      return is_private && instr.srcs().back().type().bits == 32 ? of_memory(instr) : kHigh;
    }
    if (!instr.type.is_bool()) return classes_[instr.id()];
    const bool compares = instr.is(OpClass::kAlu) && instr.op != Op::kBcsel && instr.src(0).type().bits == 32;
    return compares ? declared(instr, of_sources(instr)) : kHigh;
  }

  bool follows_its_users(const Instr& instr) const {
    return is_computed(instr) && !instr.is_phi() && instr.type.bits == 32 && classes_[instr.id()] == kUndecided;
  }

  static Class of_users(const Instr& instr, const std::vector<Narrowing>& table) {
    Class combined = kUndecided;
    for (const Use use : instr.uses()) {
      const Instr& user = *use.user;
      const bool lowers_sources = (is_computed(user) && !user.info().has(kLowResult)) ||
                                  (user.op == Op::kCall && user.callee->is_builtin && user.callee->has_body());
      if (!lowers_sources || table[user.id()] == Narrowing::kNone) return kHigh;
      const bool is_unsigned = table[user.id()] == Narrowing::kUnsigned || user.info().has(kUnsignedOp);
      combined |= is_unsigned && instr.type.is_int() ? kLowUnsigned : kLowSigned;
    }
    return combined;
  }

  const Function& function_;
  std::vector<Class> classes_;
};

bool declares_relaxed(const DataType& type) {
  return is_relaxed(type.precision) ||
         std::ranges::any_of(type.parts, [](const DataType& part) { return declares_relaxed(part); });
}

bool declares_relaxed(const Shader& shader) {
  const auto relaxed = [](const Instr* instr) { return is_relaxed(instr->precision); };
  for (const auto& variable : shader.variables()) {
    if (is_relaxed(variable->precision) || declares_relaxed(variable->type)) return true;
  }
  return std::ranges::any_of(shader.functions(), [&](const auto& function) {
    return is_relaxed(function->return_precision) || std::ranges::any_of(function->params(), relaxed) ||
           std::ranges::any_of(function->instructions(), relaxed);
  });
}

}  // namespace

NarrowingMap permitted_narrowing(const Shader& shader) {
  NarrowingMap map;
  if (!declares_relaxed(shader)) return map;
  for (const auto& function : shader.functions()) map.push_back(Rule(*function).permitted());
  return map;
}

}  // namespace lockstep::smt
