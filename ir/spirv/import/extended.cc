// GLSL.std.450. What has no opcode expands to the formula by which the specification defines it.
#include <algorithm>
#include <numbers>

#include "ir/access.h"
#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

Operand with_open_nan(Operand result, bool open_nan) {
  if (open_nan) result.def->flags |= kOpenNan;
  return result;
}

Operand clamp(Context& c, Operand x, Operand low, Operand high, bool open_nan) {
  const Operand above = with_open_nan(c.op(Op::kFmax, {x, low}), open_nan);
  const Operand within = with_open_nan(c.op(Op::kFmin, {above, high}), open_nan);
  return c.guard(c.op(Op::kFlt, {high, low}), within);
}

Operand clamp_integer(Context& c, const Leaves& x, bool is_signed) {
  const Operand above = c.op(is_signed ? Op::kImax : Op::kUmax, {x[0], x[1]});
  const Operand within = c.op(is_signed ? Op::kImin : Op::kUmin, {above, x[2]});
  return c.guard(c.op(is_signed ? Op::kIlt : Op::kUlt, {x[2], x[1]}), within);
}

Operand smooth_step(Context& c, Operand low, Operand high, Operand x) {
  const Operand offset = c.sub(x, low);
  const Operand t = with_open_nan(c.op(Op::kFsat, {c.div(offset, c.sub(high, low))}), true);
  const Operand square = c.mul(t, t);
  const Operand value = c.mul(square, c.sub(c.real(t, 3), c.mul(c.real(t, 2), t)));
  return c.guard(c.op(Op::kFge, {low, high}), value);
}

Operand mix(Context& c, Operand x, Operand y, Operand share) {
  const Operand of_x = c.mul(x, c.sub(c.real(share, 1), share));
  return c.add(of_x, c.mul(y, share));
}

Operand length(Context& c, Operand x) {
  return x.components == 1 ? c.op(Op::kFabs, {x}) : c.op(Op::kFsqrt, {c.dot(x, x)});
}

Operand cross(Context& c, Operand x, Operand y) {
  constexpr Swizzle kNext = {1, 2, 0, 3};
  constexpr Swizzle kLast = {2, 0, 1, 3};
  const Operand first = c.mul(x.select(kNext, 3), y.select(kLast, 3));
  return c.sub(first, c.mul(y.select(kNext, 3), x.select(kLast, 3)));
}

Operand face_forward(Context& c, Operand normal, Operand incident, Operand reference) {
  const Operand cosine = c.dot(reference, incident);
  const Operand faces = c.op(Op::kFlt, {cosine, c.real(cosine, 0)});
  return c.select(faces, normal, c.op(Op::kFneg, {normal}));
}

Operand reflect(Context& c, Operand incident, Operand normal) {
  const Operand cosine = c.dot(normal, incident);
  return c.sub(incident, c.mul(c.mul(c.real(cosine, 2), cosine), normal));
}

Operand refract(Context& c, Operand incident, Operand normal, Operand eta) {
  if (eta.type() != normal.type().scalar()) refuse("Refract with an eta of another width");
  const Operand cosine = c.dot(normal, incident);
  const Operand sine_squared = c.sub(c.real(eta, 1), c.mul(cosine, cosine));
  const Operand k = c.sub(c.real(eta, 1), c.mul(c.mul(eta, eta), sine_squared));
  const Operand root = c.op(Op::kFsqrt, {k});
  const Operand bend = c.mul(c.add(c.mul(eta, cosine), root), normal);
  const Operand refracted = c.sub(c.mul(eta, incident), bend);
  return c.select(c.op(Op::kFlt, {k, c.real(k, 0)}), c.real(normal, 0), refracted);
}

// (e^x combined with e^-x) / 2
Operand hyperbolic(Context& c, Op combine, Operand x) {
  const Leaves powers = {c.op(Op::kFexp, {x}), c.op(Op::kFexp, {c.op(Op::kFneg, {x})})};
  return c.mul(c.op(combine, powers), c.real(x, 0.5));
}

// log(x + sqrt(x * x + shift))
Operand area(Context& c, Operand x, double shift) {
  return c.op(Op::kFlog, {c.add(x, c.op(Op::kFsqrt, {c.add(c.mul(x, x), c.real(x, shift))}))});
}

Operand area_tangent(Context& c, Operand x) {
  const Operand ratio = c.op(Op::kFdiv, {c.add(c.real(x, 1), x), c.sub(c.real(x, 1), x)});
  return c.mul(c.op(Op::kFlog, {ratio}), c.real(x, 0.5));
}

// The fraction has the sign of x, also where it is zero.
Leaves split_whole(Context& c, Operand x) {
  const Type bits = {Kind::kInt, x.type().bits, x.components};
  const Operand whole = c.op(Op::kFtrunc, {x});
  const Operand fraction = c.op(Op::kBcsel, {c.op(Op::kFisinf, {x}), c.real(x, 0), c.sub(x, whole)});
  const Operand sign = c.op(Op::kIand, {c.bitcast(x, bits), c.b.integer(bits, sign_bit(bits.bits))});
  return {c.bitcast(c.op(Op::kIor, {c.bitcast(fraction, bits), sign}), x.type()), whole};
}

Leaves split_exponent(Context& c, Operand x, Type exponent_type) {
  Leaves parts = {c.op(Op::kFrexpSig, {x}), c.op(Op::kFrexpExp, {x})};
  if (exponent_type.bits != 32) parts[1] = c.op(Op::kI2i, {parts[1]}, exponent_type);
  return parts;
}

// Modf and Frexp, which give their second result through a pointer or in a struct.
Leaves split(Context& c, const Inst& inst, bool is_modf, bool by_pointer) {
  const Id second = by_pointer ? c.pointer(inst[3]).pointee : c.types.part(inst.type, 1);
  Leaves parts = is_modf ? split_whole(c, c.leaf(inst[2]))
                         : split_exponent(c, c.operand(Op::kFrexpSig, inst[2]), c.types.leaf(second));
  if (!by_pointer) return parts;
  store(c, c.pointer(inst[3]), {parts[1]});
  return {parts[0]};
}

double largest_field(int bits, bool is_signed) { return static_cast<double>(low_bits(is_signed ? bits - 1 : bits)); }

Operand pack_normalised(Context& c, Operand x, bool is_signed) {
  const int bits = 32 / x.components;
  const Operand within = clamp(c, x, c.real(x, is_signed ? -1 : 0), c.real(x, 1), true);
  const Operand rounded = c.op(Op::kFround, {c.mul(within, c.real(x, largest_field(bits, is_signed)))});
  const Operand fields = c.op(is_signed ? Op::kF2i : Op::kF2u, {rounded}, kI32);
  const auto step = static_cast<uint64_t>(bits);
  const Operand places = c.b.function().constant(fields.type(), {0, step, 2 * step, 3 * step});
  return c.fold(Op::kIor, c.op(Op::kIshl, {c.op(Op::kIand, {fields, c.integer(fields, low_bits(bits))}), places}));
}

Operand unpack_normalised(Context& c, Operand word, bool is_signed) {
  const int bits = 32 / c.result_type().components;
  Leaves fields;
  for (int offset = 0; offset < 32; offset += bits) {
    fields.push_back(
        c.op(is_signed ? Op::kIbitfieldExtract : Op::kUbitfieldExtract, {word, c.b.i32(offset), c.b.i32(bits)}));
  }
  const Operand whole = c.op(is_signed ? Op::kI2f : Op::kU2f, {c.compose(fields)}, kF32);
  const Operand scaled = c.div(whole, c.real(whole, largest_field(bits, is_signed)));
  return is_signed ? c.op(Op::kFmax, {scaled, c.real(scaled, -1)}) : scaled;
}

std::optional<Operand> expand_packing(Context& c, GLSLstd450 code, Operand x) {
  switch (code) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16:
      return pack_normalised(c, x, true);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16:
      return pack_normalised(c, x, false);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackSnorm2x16:
      return unpack_normalised(c, x, true);
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackUnorm2x16:
      return unpack_normalised(c, x, false);
    case GLSLstd450PackHalf2x16:
      return c.op(Op::kPackHalf, components_of(x));
    case GLSLstd450UnpackHalf2x16:
      return c.compose({c.op(Op::kUnpackHalfX, {x}), c.op(Op::kUnpackHalfY, {x})});
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32:
      return c.bitcast(x, c.result_type());
    default:
      return std::nullopt;
  }
}

std::optional<Operand> expand_angle(Context& c, GLSLstd450 code, Operand x) {
  switch (code) {
    case GLSLstd450Radians:
      return c.mul(x, c.real(x, std::numbers::pi / 180));
    case GLSLstd450Degrees:
      return c.mul(x, c.real(x, 180 / std::numbers::pi));
    case GLSLstd450Sinh:
      return hyperbolic(c, Op::kFsub, x);
    case GLSLstd450Cosh:
      return hyperbolic(c, Op::kFadd, x);
    case GLSLstd450Tanh:
      return c.op(Op::kFdiv, {hyperbolic(c, Op::kFsub, x), hyperbolic(c, Op::kFadd, x)});
    case GLSLstd450Asinh:
      return area(c, x, 1);
    case GLSLstd450Acosh:
      return area(c, x, -1);
    case GLSLstd450Atanh:
      return area_tangent(c, x);
    default:
      return expand_packing(c, code, x);
  }
}

std::optional<Operand> expand(Context& c, GLSLstd450 code, const Leaves& x) {
  switch (code) {
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      return clamp(c, x[0], x[1], x[2], code == GLSLstd450FClamp);
    case GLSLstd450UClamp:
    case GLSLstd450SClamp:
      return clamp_integer(c, x, code == GLSLstd450SClamp);
    case GLSLstd450FMix:
      return mix(c, x[0], x[1], x[2]);
    case GLSLstd450Step:
      return c.select(c.op(Op::kFlt, {x[1], x[0]}), c.real(x[1], 0), c.real(x[1], 1));
    case GLSLstd450SmoothStep:
      return smooth_step(c, x[0], x[1], x[2]);
    case GLSLstd450Length:
      return length(c, x[0]);
    case GLSLstd450Distance:
      return length(c, c.sub(x[0], x[1]));
    case GLSLstd450Normalize:
      return c.div(x[0], length(c, x[0]));
    case GLSLstd450Cross:
      return cross(c, x[0], x[1]);
    case GLSLstd450FaceForward:
      return face_forward(c, x[0], x[1], x[2]);
    case GLSLstd450Reflect:
      return reflect(c, x[0], x[1]);
    case GLSLstd450Refract:
      return refract(c, x[0], x[1], x[2]);
    default:
      return expand_angle(c, code, x[0]);
  }
}

Leaves translate(Context& c, const Inst& inst) {
  const auto code = static_cast<GLSLstd450>(inst[1]);
  switch (code) {
    case GLSLstd450Determinant:
      return {determinant(c, c.leaves(inst[2]))};
    case GLSLstd450MatrixInverse:
      return inverse(c, c.leaves(inst[2]));
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
      return split(c, inst, true, code == GLSLstd450Modf);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct:
      return split(c, inst, false, code == GLSLstd450Frexp);
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset:
      return {interpolate(c, inst, *std::ranges::find(kInterpolations, inst[1], &Interpolation::code))};
    default:
      break;
  }
  if (const auto twin = std::ranges::find(extended_twins(), code, &ExtendedTwin::code);
      twin != extended_twins().end()) {
    forbid_wrapping(c, inst, twin->op, c.arguments(2));
    const Operand result = with_open_nan(c.op(twin->op, c.operands(twin->op, 2)), twin->open_nan);
    return {result.type() == c.result_type() ? result : c.op(Op::kI2i, {result}, c.result_type())};
  }
  const bool packs = code >= GLSLstd450PackSnorm4x8 && code <= GLSLstd450UnpackDouble2x32;
  if (const std::optional<Operand> result = expand(c, code, c.operands(packs ? Op::kPackHalf : Op::kMov, 2)))
    return {*result};
  refuse(cat("instruction ", inst[1], " of GLSL.std.450"));
}

}  // namespace

Operand interpolate(Context& c, const Inst& inst, const Interpolation& how) {
  Leaves arguments = {load(c, c.pointer(inst[2]))[0], fragment_position(c)};
  const Instr& input = *arguments[0].def;
  if (input.op != Op::kLoad || !input.variable->builtin.empty() || !resolve_access(input)->steps.empty()) {
    refuse("interpolating a built-in, or an input that an index chooses");
  }
  // A flat input is the same everywhere, and one with Centroid is at the centroid already.
  const std::vector<Cell> cells = cells_of(*input.variable, kMaxInterfaceCells);
  const auto cell = std::ranges::find(cells, resolve_access(input)->offset, &Cell::address);
  const auto has = [&](std::string_view name) { return cell != cells.end() && has_attribute(cell->attributes, name); };
  if (has("Flat") || (has("Centroid") && how.code == GLSLstd450InterpolateAtCentroid)) return arguments[0];
  arguments.append_range(c.arguments(3));
  std::string name = cat(how.prefix, resolve_access(input)->offset);
  for (const Operand& argument : arguments) name += cat('_', to_string(argument.type()));
  Function* callee = c.shader.find_function(name);
  if (callee == nullptr) {
    callee = &c.shader.add_function(name);
    callee->is_builtin = true;
    callee->return_type = input.type;
    callee->return_precision = Precision::kHigh;
    for (const Operand& argument : arguments) callee->add_param(argument.type());
  }
  return c.emit({.op = Op::kCall, .type = input.type, .callee = callee}, arguments);
}

bool import_extended(Context& c, const Inst& inst) {
  if (inst.code != Code::OpExtInst) return false;
  const std::string set = c.module.def(inst[0]).text(0);
  if (set == "GLSL.std.450") return c.define_if_any(translate(c, inst));
  import_amd(c, inst, set);
  return true;
}

}  // namespace lockstep::spirv
