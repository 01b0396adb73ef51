#version 460
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
shared A { uint w[8]; } a;
shared B { uint16_t h[16]; } b;
shared C { layout(offset = 16) uint w[4]; } c;
layout(binding = 0) buffer O { uint d[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  a.w[i] = 1; c.w[i] = 2; d[i] = a.w[i];
}
