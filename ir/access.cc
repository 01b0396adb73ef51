#include "ir/access.h"

#include <algorithm>

#include "ir/foreign.h"
#include "ir/shader.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Shape = DataType::Shape;

size_t value_count(const Instr& instr) {
  const Op op = instr.op;
  if (op == Op::kForeignAccess) return instr.callee != nullptr ? instr.callee->params().size() : 0;
  if (op == Op::kAtomicCompare) return 2;
  return op == Op::kStore || op == Op::kAtomic || op == Op::kAtomicStore ? 1 : 0;
}

void add_step(Access& access, const Instr& instr, size_t source, uint64_t stride, uint32_t length) {
  if (length == 0 && stride == kDescriptorStride) length = kMaxDescriptors;
  const Operand& index = instr.src(source);
  if (index.def->is_const() && index.constant_bits()[0] < length) {
    access.offset += index.constant_bits()[0] * stride;
  } else {
    access.steps.push_back({static_cast<uint32_t>(source), stride, length});
  }
}

Result<Access> resolve_texel(const Instr& instr) {
  const Variable& image = *instr.variable;
  if (index_count(instr) != kImageIndices) return fail("an image takes five indices: descriptor, x, y, z and sample");
  const DataType& texel = image.is_descriptor_array() ? image.type.parts[0] : image.type;
  const bool whole = instr.op == Op::kLoad || instr.op == Op::kStore;
  return Access{.type = whole ? texel.value : texel.value.scalar(),
                .precision = image.precision,
                .is_unsigned = texel.is_unsigned};
}

Result<Access> resolve_address(const Instr& instr) {
  if (index_count(instr) != 1 || instr.src(0).type() != kI64) return fail("memory takes one i64, the address");
  const DataType& held = instr.variable->type;
  Access access{.type = held.value,
                .component_stride = held.stride,
                .precision = instr.variable->precision,
                .is_unsigned = held.is_unsigned};
  access.steps.push_back({0, 1, 0});
  return access;
}

// `at` describes the start of `type`.
void add_cells(const DataType& type, Cell at, size_t limit, std::vector<Cell>& out) {
  at.attributes.append_range(type.attributes);
  const auto part = [&](uint64_t offset, const std::string& step) {
    return Cell{at.address + offset, type.value.scalar(), at.path + step, type.is_unsigned, at.attributes};
  };
  if (type.shape == Shape::kValue) {
    for (int c = 0; c < type.value.components && out.size() < limit; ++c)
      out.push_back(part(c * type.stride, type.value.components == 1 ? "" : cat('.', "xyzw"[c])));
  } else if (type.shape == Shape::kStruct) {
    for (const DataType& field : type.parts) add_cells(field, part(field.offset, cat('.', field.name)), limit, out);
  } else {
    for (uint32_t i = 0; i < type.length && i < limit && out.size() < limit; ++i)
      add_cells(type.parts[0], part(i * type.stride, cat('[', i, ']')), limit, out);
  }
}

}  // namespace

size_t index_count(const Instr& instr) {
  const size_t values = value_count(instr);
  return instr.num_srcs() > values ? instr.num_srcs() - values : 0;
}

Result<Access> resolve_access(const Instr& instr) { return resolve_access(instr, *instr.variable); }

Result<Access> resolve_access(const Instr& instr, const Variable& variable) {
  const size_t count = index_count(instr);
  if (instr.num_srcs() < value_count(instr)) return fail("a value is missing");
  if (variable.storage == Storage::kMemory) return resolve_address(instr);
  for (size_t i = 0; i < count; ++i) {
    if (instr.src(i).type() != kI32) return fail(cat("an index must be i32, not ", to_string(instr.src(i).type())));
  }
  if (variable.storage == Storage::kImage) return resolve_texel(instr);

  Access access{.offset = variable.base_address(), .precision = variable.precision};
  const DataType* type = &variable.type;
  size_t next = 0;
  for (; next < count && type->shape != Shape::kValue; ++next) {
    if (type->shape != Shape::kStruct) {
      add_step(access, instr, next, type->stride, type->length);
      type = type->parts.data();
      continue;
    }
    const Operand& field = instr.src(next);
    if (!field.def->is_const() || field.constant_bits()[0] >= type->parts.size()) {
      return fail(cat("a field of '", variable.name, "' must be chosen by a constant below ", type->parts.size()));
    }
    type = &type->parts[field.constant_bits()[0]];
    access.offset += type->offset;
    if (type->precision != Precision::kNone) access.precision = type->precision;
  }
  if (instr.op == Op::kArrayLength) {
    if (type->shape != Shape::kArray || type->length != 0) return fail("array_length needs an array without a length");
    access.type = kI32;
    access.precision = Precision::kHigh;
    access.component_stride = type->stride;
    return access;
  }
  if (type->shape != Shape::kValue)
    return fail(cat("too few indices to reach a scalar or vector of '", variable.name, "'"));
  access.type = type->value;
  access.component_stride = type->stride;
  access.is_unsigned = type->is_unsigned;
  if (next < count && type->value.components > 1) {
    add_step(access, instr, next++, type->stride, type->value.components);
    access.type = type->value.scalar();
  }
  if (next < count) return fail(cat("too many indices for '", variable.name, "'"));
  return access;
}

bool may_write(const Instr& access) {
  if (access.op == Op::kForeignAccess) return (access.pattern & kOnlyResult) == 0;
  return access.info().has(kEffect);
}

bool picks_element(const Instr& instr, uint32_t source) {
  const DataType* type = &instr.variable->type;
  for (uint32_t i = 0; i < source && !type->parts.empty(); ++i)
    type = &type->parts[type->shape == DataType::Shape::kStruct ? instr.src(i).constant_bits()[0] : 0];
  return type->shape == DataType::Shape::kArray;
}

std::vector<Cell> cells_of(const Variable& variable, size_t limit) {
  std::vector<Cell> cells;
  add_cells(variable.is_per_vertex() ? variable.type.parts[0] : variable.type,
            {variable.base_address(), kVoid, variable.name, false, variable.attributes}, limit, cells);
  return cells;
}

int axis_count(const Variable& image) {
  if (image.dimension == Dimension::k1D || image.dimension == Dimension::kBuffer) return 1;
  return image.dimension == Dimension::k3D || image.dimension == Dimension::kCube ? 3 : 2;
}

int coordinate_count(const Variable& image) { return axis_count(image) + (image.arrayed ? 1 : 0); }

int texel_coordinate_count(const Variable& image) { return std::min(coordinate_count(image), 3); }

bool is_always_flat(const DataType& type) {
  if (type.shape == DataType::Shape::kValue) return !type.value.is_float() || type.value.bits == 64;
  return type.shape != DataType::Shape::kStruct && is_always_flat(type.parts[0]);
}

const DataType& element_of(const Variable& variable) {
  return variable.is_descriptor_array() ? variable.type.parts[0] : variable.type;
}

std::optional<RunTimeArray> run_time_array(const Variable& buffer) {
  RunTimeArray found;
  for (const DataType* type = &element_of(buffer); !type->parts.empty(); type = &type->parts.back()) {
    if (type->shape != Shape::kStruct) {
      found.stride = type->stride;
      return type->length == 0 && type->stride != 0 ? std::optional(found) : std::nullopt;
    }
    found.offset += type->parts.back().offset;
  }
  return std::nullopt;
}

}  // namespace lockstep
