#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { double x[16]; int n; };
void main() {
  x[gl_LocalInvocationIndex] = ldexp(x[gl_LocalInvocationIndex], n);
}
