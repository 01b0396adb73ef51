#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Source { int source[]; };
layout(binding = 1) buffer Result { int result[]; };
#define MATRIX coopmat<int, gl_ScopeWorkgroup, 8, 8, gl_MatrixUseAccumulator>

void main() {
  MATRIX m;
  coopMatLoad(m, source, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
  coopMatStore(m, result, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
