#version 460
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_AMD_gcn_shader : require
#extension GL_AMD_shader_ballot : require
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer O { ivec4 d[]; };
void main() {
  uint i = gl_LocalInvocationIndex; ivec4 v = d[i];
  d[i].x = addInvocationsInclusiveScanNonUniformAMD(v.x);
}
