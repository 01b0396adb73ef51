#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(binding = 0) coherent readonly buffer D { uint data; };
layout(binding = 1) coherent buffer F { uint flag; };
layout(binding = 2) buffer O { uint r[]; };
layout(binding = 3, r32ui) coherent readonly uniform uimage2D picture;
layout(buffer_reference) coherent readonly buffer W { uint v; };
layout(push_constant) uniform P { W p; };
void main() {
  uint i = gl_WorkGroupID.x;
  uint f = atomicAdd(flag, 0); memoryBarrier(); if (f == 1) r[i] = data;
}
