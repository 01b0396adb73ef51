#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#define M coopmat<float16_t,gl_ScopeSubgroup,16,16,gl_MatrixUseAccumulator>
layout(local_size_x=32) in;
layout(push_constant) uniform P {
  uint n;
  uint m;
  uint k;
  int s;
  float x;
  float y;
} p;
layout(binding=0)  buffer Bo {
  uint o[];
};
layout(binding=1)  buffer Bsrc {
  float16_t src[];
};
layout(binding=2)  buffer Bdst {
  float16_t dst[];
};
void main() {
  M a;
  M r;
  coopMatLoad(a,src,0,16,0);
  r=a;
  if (p.s>=0 && p.s<a.length()) {
    o[gl_LocalInvocationIndex]=uint(a[p.s]);
  }
  coopMatStore(r,dst,0,16,0);
}
