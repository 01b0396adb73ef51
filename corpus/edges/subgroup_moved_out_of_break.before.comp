#version 450
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 128) in;
struct Args { uint a, b, c, d; float x, y, z, w; };
struct Results { uint u[4]; vec4 f; };
layout(std430, binding = 0) readonly restrict buffer Src { uint n, k; float s, t; Args lane[]; } src;
layout(std430, binding = 1) restrict buffer Dst { Results lane[]; } dst;

void main() [[maximally_reconverges]] {
  uint id = gl_GlobalInvocationID.x;
  uint a = src.lane[id].a;
  uint b = src.lane[id].b;
  uint e = 0u; for (uint i = 0u; ; ++i) { if (i >= (a & 7u)) { e = subgroupAdd(b); break; } } dst.lane[id].u[0] = e;
}
