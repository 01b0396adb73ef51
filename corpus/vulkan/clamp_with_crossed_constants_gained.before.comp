#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B {
  uint u[64];
  int s[64];
  float f[64];
} b;
void main() {
  uint i = gl_LocalInvocationIndex;
  float x = b.f[i];
  float y = intBitsToFloat(b.s[i]);
  float z = uintBitsToFloat(b.u[i]);
  b.f[i] = min(max(x, 2.0), 1.0);
}
