#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { float x[16], y[16]; };
void main() {
  // x is 0.5 and y is -0.25.
  x[gl_LocalInvocationIndex] = roundEven(x[gl_LocalInvocationIndex]);
  y[gl_LocalInvocationIndex] = ceil(y[gl_LocalInvocationIndex]);
}
