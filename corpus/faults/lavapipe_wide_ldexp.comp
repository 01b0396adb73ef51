#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { double x[16]; int n[16]; };
void main() {
  uint lane = gl_LocalInvocationIndex;
  x[lane] = ldexp(x[lane], n[lane]);
}
