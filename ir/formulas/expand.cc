// A formula is evaluated from its leaves up. A number waits for its user to give it a type, and a width that nothing
// decides is the definition's own: that of its `int`, `float` and `any` places, or 32 if it has none.
#include "ir/formulas/expand.h"

#include <algorithm>
#include <array>

#include "ir/formulas/scalars.h"
#include "support/strings.h"

namespace lockstep::formulas {
namespace {

constexpr int kFuel = 20000;

// An operand, or else a number, or else `undef`.
struct Scalar {
  Operand operand;
  std::optional<Literal> literal;

  int bits() const { return operand.def != nullptr ? operand.type().bits : 0; }
};
using Vector = std::vector<Scalar>;

struct Scope {
  std::span<const Vector> arguments;
  int width = 32;
  Controls controls;
};

// After the first error it only unwinds.
class Expander {
 public:
  explicit Expander(Builder& builder) : builder_(builder) {}

  const std::optional<Error>& error() const { return error_; }

  // `bits` and `components` are 0 where the caller leaves them open.
  Vector call(const Definition& definition, std::span<const Vector> sources, int bits, int components, Scope scope) {
    const std::span<const Shape> shapes = definition.parameters;
    scope.width = own_width(shapes, sources, definition.result.bits == 0 && bits != 0 ? bits : scope.width);
    const auto is_sized = [](const Shape& shape) { return shape.bits != 0; };
    if (definition.result.bits != 0 && std::ranges::all_of(shapes, is_sized)) scope.width = 32;
    const bool is_horizontal = std::ranges::all_of(shapes, &Shape::components);
    const int repeats = is_horizontal ? 1 : broadcast(shapes, sources);
    Vector result;
    for (int c = 0; c < repeats && !error_; ++c) {
      std::vector<Vector> arguments;
      for (size_t i = 0; i < shapes.size(); ++i) {
        const Vector given = shapes[i].components == 0 ? Vector{component(sources[i], c)} : sources[i];
        arguments.push_back(conform(given, shapes[i], scope.width, definition.name));
      }
      scope.arguments = arguments;
      result.append_range(conform(evaluate(definition.body, scope), definition.result, scope.width, definition.name));
    }
    if (is_horizontal && definition.result.components == 0 && components > 1 && !error_)
      result.resize(components, result[0]);
    return result;
  }

 private:
  Vector complain(std::string message) {
    if (!error_) error_ = Error{std::move(message)};
    return {};
  }

  static const Scalar& component(const Vector& vector, int index) { return vector[vector.size() == 1 ? 0 : index]; }

  static int own_width(std::span<const Shape> shapes, std::span<const Vector> sources, int otherwise) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      const auto typed = std::ranges::find_if(sources[i], &Scalar::bits);
      if (shapes[i].bits == 0 && typed != sources[i].end()) return typed->bits();
    }
    return otherwise;
  }

  // How many components an operation has that works on each by itself. A scalar source serves for all.
  int broadcast(std::span<const Shape> shapes, std::span<const Vector> sources) {
    size_t count = 1;
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].components != 0 || sources[i].size() == 1) continue;
      if (count != 1 && count != sources[i].size())
        complain(cat("vectors of ", count, " and ", sources[i].size(), " components do not go together"));
      count = sources[i].size();
    }
    return static_cast<int>(count);
  }

  Operand typed(const Scalar& scalar, Kind kind, int bits) {
    if (scalar.operand.def != nullptr) return scalar.operand;
    const bool is_real = scalar.literal && !scalar.literal->magnitude && !scalar.literal->truth;
    const Type type = scalar_type((kind == Kind::kFloat || is_real) && bits >= 16 ? Kind::kFloat : Kind::kInt, bits);
    if (!scalar.literal) return builder_.function().undef(type);
    const bool is_pattern = !type.is_float() || !scalar.literal->real;
    const std::optional<uint64_t> pattern =
        is_pattern ? scalar.literal->untyped_bits(bits) : scalar.literal->bits(type);
    if (!pattern) complain(cat("a number in a formula does not fit ", to_string(type)));
    return builder_.integer(type, pattern.value_or(0));
  }

  Vector conform(Vector value, const Shape& shape, int own, std::string_view name) {
    if (error_) return {};
    if (const int wanted = std::max(shape.components, 1); std::ssize(value) != wanted)
      return complain(cat(name, " has ", value.size(), " components where it needs ", wanted));
    const int bits = shape.bits != 0 ? shape.bits : own;
    if (!shape.allows(bits)) return complain(cat(name, " has no form for ", bits, " bits"));
    for (Scalar& scalar : value) {
      scalar.operand = as_kind(builder_, typed(scalar, shape.kind, bits), shape.kind);
      if (scalar.bits() != bits) return complain(cat(name, " has ", scalar.bits(), " bits where it needs ", bits));
    }
    return value;
  }

  Vector apply(Op op, std::span<const Vector> sources, int bits, const Scope& scope) {
    std::vector<Shape> shapes;
    for (const char letter : info(op).source_letters()) shapes.push_back(Shape::of(letter));
    const bool is_sized_by_source = info(op).source_letters().contains(info(op).result_letter());
    const int width = own_width(
        shapes, sources, is_sized_by_source && is_own_type(info(op).result_letter()) && bits != 0 ? bits : scope.width);
    Builder builder = builder_;
    if (scope.controls.exact) builder.flags |= kExact | kPreserve;
    Vector result;
    for (int c = 0, count = broadcast(shapes, sources); c < count && !error_; ++c) {
      if (++spent_ > kFuel) return complain(cat("a formula may come to only ", kFuel, " operations"));
      Operands operands;
      const bool has_float = std::ranges::any_of(sources, [&](const Vector& source) {
        const Scalar& scalar = component(source, c);
        return scalar.bits() != 0 && scalar.operand.type().is_float();
      });
      for (size_t i = 0; i < shapes.size(); ++i) {
        const Kind kind = shapes[i].kind == Kind::kVoid && has_float ? Kind::kFloat : shapes[i].kind;
        operands.push_back(typed(component(sources[i], c), kind, shapes[i].bits != 0 ? shapes[i].bits : width));
      }
      const Result<Operand> written =
          emit_scalar(builder, op, operands, bits != 0 ? bits : scope.width, scope.controls.fast_math);
      if (!written) return complain(written.error().message);
      result.push_back({*written});
    }
    return result;
  }

  Vector fold(Op op, std::span<const Scalar> parts, const Scope& scope) {
    Vector so_far = {parts[0]};
    for (size_t i = 1; i < parts.size() && !error_; ++i)
      so_far = apply(op, std::array{so_far, Vector{parts[i]}}, 0, scope);
    return so_far;
  }

  Vector operation(const Formula& formula, std::span<const Vector> sources, Scope scope) {
    if (formula.controls.exact) scope.controls = formula.controls;
    scope.controls.fast_math |= formula.controls.fast_math;
    switch (formula.form) {
      case Formula::Form::kParameter:
        return scope.arguments[formula.parameter];
      case Formula::Form::kLiteral:
        return {{.literal = formula.literal}};
      case Formula::Form::kUndef:
        return {{}};
      case Formula::Form::kWidth: {
        const int bits = sources[0][0].bits() != 0 ? sources[0][0].bits() : scope.width;
        return {{.literal = Literal{.magnitude = bits, .real = bits}}};
      }
      case Formula::Form::kOpcode:
        return apply(formula.op, sources, formula.width, scope);
      case Formula::Form::kDefined:
        return call(*formula.definition, sources, formula.width, 0, scope);
      case Formula::Form::kFold:
        return fold(formula.op, sources[0], scope);
      case Formula::Form::kVec: {
        Vector joined;
        for (const Vector& source : sources) joined.append_range(source);
        return joined.size() <= kMaxVector ? joined
                                           : complain(cat("a vector may have only ", kMaxVector, " components"));
      }
    }
    return {};
  }

  Vector evaluate(const Formula& formula, const Scope& scope) {
    if (++spent_ > kFuel) return complain(cat("a formula may come to only ", kFuel, " operations"));
    std::vector<Vector> sources;
    for (const Formula& source : formula.sources) sources.push_back(evaluate(source, scope));
    if (error_) return {};
    Vector whole = operation(formula, sources, scope);
    for (Scalar& scalar : whole) {
      if (formula.width == 0) break;
      scalar.operand = typed(scalar, Kind::kVoid, formula.width);
      if (scalar.bits() != formula.width)
        return complain(cat("a value of ", scalar.bits(), " bits has @", formula.width));
    }
    if (formula.swizzle.empty() || error_) return whole;
    Vector picked;
    for (const uint8_t index : formula.swizzle) {
      if (index >= whole.size())
        return complain(cat("a vector of ", whole.size(), " has no .", component_letter(index)));
      picked.push_back(whole[index]);
    }
    return picked;
  }

  Builder& builder_;
  int spent_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Result<Value> expand(Builder& b, const Definition& definition, int bits, int components, std::span<const Value> sources,
                     uint8_t fast_math) {
  const std::string& name = definition.name;
  if (const std::string fault = wrong_count(name, definition.parameters.size(), sources.size()); !fault.empty())
    return fail(fault);
  if (components < 1 || components > kMaxVector) return fail(cat(name, " cannot give ", components, " components"));
  if (!definition.result.allows(bits)) return fail(cat(name, " cannot give ", bits, " bits"));
  std::vector<Vector> vectors;
  for (size_t i = 0; i < sources.size(); ++i) {
    const int wanted = definition.parameters[i].components != 0 ? definition.parameters[i].components : components;
    if (std::ssize(sources[i]) != wanted)
      return fail(cat("source ", i + 1, " of ", name, " has ", sources[i].size(), " components, not ", wanted));
    vectors.emplace_back();
    for (const Operand& operand : sources[i]) vectors.back().push_back({operand});
  }
  Expander expander(b);
  const Vector result = expander.call(definition, vectors, bits, components, {.controls = {fast_math}});
  if (expander.error()) return std::unexpected(*expander.error());
  if (std::ssize(result) != components)
    return fail(cat(name, " gives ", result.size(), " components, not ", components));
  if (result[0].bits() != bits) return fail(cat(name, " gives ", result[0].bits(), " bits here, not ", bits));
  Value value;
  for (const Scalar& scalar : result) value.push_back(scalar.operand);
  return value;
}

}  // namespace lockstep::formulas
