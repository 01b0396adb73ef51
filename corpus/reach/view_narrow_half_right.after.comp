#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer B8 { uint8_t b[]; };
layout(binding = 0) buffer B16 { uint16_t h[]; };
layout(binding = 0) buffer B32 { uint w[]; };
layout(binding = 0) buffer B128 { uvec4 v[]; };
layout(binding = 1) buffer O { uint n; uint r; };
void main() {
  uint i = n & 255;
  r = uint(h[2 * i + 1]);
}
