#version 460
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_EXT_samplerless_texture_functions : enable
#extension GL_EXT_control_flow_attributes : enable
layout(location=0) in vec4 v;layout(location=1) flat in ivec4 n;layout(location=0) out vec4 o;
#define x v.x
#define y v.y
#define z v.z

void main(){
float q=(x+y)+z;o=vec4(0);if(int(q)>0)o=vec4(100/int(q));
}
