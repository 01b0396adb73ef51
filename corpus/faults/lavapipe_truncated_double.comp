#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { double x[8]; };
void main() {
  x[gl_LocalInvocationIndex] = trunc(x[gl_LocalInvocationIndex]);
}
