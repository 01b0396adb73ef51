#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#pragma use_vulkan_memory_model
layout(local_size_x = 32) in;
layout(binding = 0) buffer X { int8_t x[]; };
layout(binding = 1) nonprivate buffer Y { int y[]; };
layout(binding = 2) buffer Z { int z[]; };
#define ACC coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
void main() {
  coopmat<int8_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
  coopmat<int8_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
  ACC c;
  coopMatLoad(c, y, gl_WorkGroupID.x * 256, 16, 0); c = c + c; coopMatStore(c, z, 0, 16, 0);
}
