#version 460
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x=64) in;
layout(binding=0) buffer A{uint a[];}; layout(binding=1) buffer O{uint o[];}; layout(binding=2) buffer Q{uint q[];};
layout(push_constant) uniform P{uint n,m,k;int sn,sm;};
layout(binding=3) coherent buffer CB{uint cb[];};shared uint sh[64];shared uint c;
#define L gl_SubgroupInvocationID
#define T gl_LocalInvocationIndex
void main(){uint g=gl_GlobalInvocationID.x; uint x=a[g]; uint s=0u;
memoryBarrier(gl_ScopeDevice,gl_StorageSemanticsBuffer,gl_SemanticsAcquireRelease);atomicAdd(q[0],1u);o[g]=cb[g];
}
