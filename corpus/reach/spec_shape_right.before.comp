#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0) buffer O { uint d[]; };
void main() { d[gl_LocalInvocationIndex] = gl_LocalInvocationID.y * gl_WorkGroupSize.x + gl_LocalInvocationID.x; }
