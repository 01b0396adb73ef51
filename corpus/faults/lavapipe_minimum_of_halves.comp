#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float x[8]; };
void main() {
  // 0, 1, 2 and NaN.
  x[gl_LocalInvocationIndex] = subgroupInclusiveMin(float16_t(x[gl_LocalInvocationIndex]));
}
