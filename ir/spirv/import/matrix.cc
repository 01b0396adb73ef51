// Matrix arithmetic on lists of columns. Every sum runs from its first term to its last, so that a product and the
// same product written with transposes expand to the same operations.
#include "ir/spirv/import/context.h"

namespace lockstep::spirv {
namespace {

Operand matrix_times_vector(Context& c, const Leaves& columns, Operand vector) {
  Operand sum = c.mul(columns[0], vector.component(0));
  for (int i = 1; i < vector.components; ++i) sum = c.add(sum, c.mul(columns[i], vector.component(i)));
  return sum;
}

Operand vector_times_matrix(Context& c, Operand vector, const Leaves& columns) {
  Leaves sums;
  for (const Operand& column : columns) sums.push_back(c.dot(column, vector));
  return c.compose(sums);
}

Leaves transpose(Context& c, const Leaves& columns) {
  Leaves rows;
  for (int row = 0; row < columns[0].components; ++row) {
    Leaves scalars;
    for (const Operand& column : columns) scalars.push_back(column.component(row));
    rows.push_back(c.compose(scalars));
  }
  return rows;
}

Leaves without(const Leaves& columns, int column, int row) {
  const int size = static_cast<int>(columns.size());
  Swizzle rows{};
  for (int i = 0; i + 1 < size; ++i) rows[i] = static_cast<uint8_t>(i < row ? i : i + 1);
  Leaves rest;
  for (int i = 0; i < size; ++i) {
    if (i != column) rest.push_back(columns[i].select(rows, size - 1));
  }
  return rest;
}

Leaves expand(Context& c, const Inst& inst) {
  Leaves result;
  switch (inst.code) {
    case Code::OpMatrixTimesVector:
      return {matrix_times_vector(c, c.leaves(inst[0]), c.leaf(inst[1]))};
    case Code::OpVectorTimesMatrix:
      return {vector_times_matrix(c, c.leaf(inst[0]), c.leaves(inst[1]))};
    case Code::OpTranspose:
      return transpose(c, c.leaves(inst[0]));
    case Code::OpMatrixTimesScalar:
      for (const Operand& column : c.leaves(inst[0])) result.push_back(c.mul(column, c.leaf(inst[1])));
      return result;
    case Code::OpMatrixTimesMatrix:
      for (const Operand& column : c.leaves(inst[1]))
        result.push_back(matrix_times_vector(c, c.leaves(inst[0]), column));
      return result;
    case Code::OpOuterProduct:
      for (const Operand& factor : components_of(c.leaf(inst[1]))) result.push_back(c.mul(c.leaf(inst[0]), factor));
      return result;
    default:
      return {};
  }
}

}  // namespace

// By cofactors along the first row.
Operand determinant(Context& c, const Leaves& columns) {
  if (columns.size() == 1) return columns[0];
  Operand sum;
  for (int i = 0; i < static_cast<int>(columns.size()); ++i) {
    const Operand term = c.mul(columns[i].component(0), determinant(c, without(columns, i, 0)));
    sum = i == 0 ? term : c.op(i % 2 == 0 ? Op::kFadd : Op::kFsub, {sum, term});
  }
  return sum;
}

Leaves inverse(Context& c, const Leaves& columns) {
  const int size = static_cast<int>(columns.size());
  const Operand whole = determinant(c, columns);
  Leaves result;
  for (int column = 0; column < size; ++column) {
    Leaves cofactors;
    for (int row = 0; row < size; ++row) {
      const Operand minor = determinant(c, without(columns, row, column));
      cofactors.push_back((row + column) % 2 == 0 ? minor : c.op(Op::kFneg, {minor}));
    }
    result.push_back(c.div(c.compose(cofactors), whole));
  }
  return result;
}

bool import_matrix(Context& c, const Inst& inst) { return c.define_if_any(expand(c, inst)); }

}  // namespace lockstep::spirv
