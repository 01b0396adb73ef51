#version 460
layout(local_size_x = 1) in;
layout(binding = 0, r32ui) coherent uniform uimage2D seen;
layout(binding = 0, r32ui) uniform uimage2D plain;
void main() { imageStore(seen, ivec2(0), uvec4(1)); imageStore(plain, ivec2(1), uvec4(2)); imageStore(plain, ivec2(2), uvec4(3)); memoryBarrierImage(); }
