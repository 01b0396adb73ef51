#version 450
layout(local_size_x = 128) in;
struct Args { uint a, b, c, d; float x, y, z, w; };
struct Results { uint u[4]; vec4 f; };
layout(std430, binding = 0) readonly restrict buffer Src { uint n, k; float s, t; Args lane[]; } src;
layout(std430, binding = 1) restrict buffer Dst { Results lane[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint n = src.n;
  float p = 0.0, r = 0.0; for (uint i = 0u; i < n; ++i) { p = src.lane[i].x; r = p > 2.0 ? 2.0 : p; } dst.lane[id].f.x = clamp(p, 0.0, 1.0); dst.lane[id].u[0] = floatBitsToUint(p) ^ floatBitsToUint(r);
}
