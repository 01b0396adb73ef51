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
layout(location=0) in vec4 x;layout(location=1) flat in ivec4 k;layout(location=0) out vec4 o;
layout(location=2)  in vec4 y;
void main(){float a=x.x,b=x.y,c=x.z,d=x.w;
o=interpolateAtCentroid(y);
}
