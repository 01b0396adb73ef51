#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Source { int source[]; };
layout(binding = 1) buffer Result { int result[]; };
#define MATRIX coopmat<int, gl_ScopeWorkgroup, 8, 8, gl_MatrixUseAccumulator>

int combine(const in int a, const in int b) { return min(a, b); }

void main() {
  MATRIX m;
  coopMatLoad(m, source, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, combine);
  coopMatStore(m, result, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
