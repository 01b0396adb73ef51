#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 128) in;
struct Args { uint a, b, c, d; float x, y, z, w; };
struct Results { uint u[4]; vec4 f; };
layout(std430, binding = 0) readonly restrict buffer Src { uint n, k; float s, t; Args lane[]; } src;
layout(std430, binding = 1) restrict buffer Dst { Results lane[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint a = src.lane[id].a;
  uint b = src.lane[id].b;
  float x = src.lane[id].x;
  float y = src.lane[id].y;
  uint16_t g = uint16_t(b); dst.lane[id].u[0] = uint(uint8_t(x < y ? uint8_t(a) : uint8_t(1)) * uint8_t(g));
}
