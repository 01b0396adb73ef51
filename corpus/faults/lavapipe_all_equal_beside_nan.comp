#version 460
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float x[8]; int equal[8]; };
void main() {
  // Unequal floats, with a NaN in the last lane.
  equal[gl_LocalInvocationIndex] = int(subgroupAllEqual(x[gl_LocalInvocationIndex]));
}
