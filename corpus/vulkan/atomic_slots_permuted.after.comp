#version 460
#extension GL_KHR_shader_subgroup_basic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_EXT_samplerless_texture_functions : enable
layout(local_size_x=64) in;
layout(binding=0) buffer I{uint u,v,w;int i,j;float a,b,c;};
layout(binding=1) buffer O{uint o[];};
layout(binding=2) buffer F{float f[];};

void main(){uint t=gl_LocalInvocationIndex,g=gl_GlobalInvocationID.x;
f[atomicAdd(o[0],1u)]=float(63-t);
}
