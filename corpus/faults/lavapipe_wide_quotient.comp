#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { vec2 x[16]; };
void main() {
  precise vec2 result = -(vec2(1.0 / 0.0) / (vec2(0) / x[gl_LocalInvocationIndex]));
  x[gl_LocalInvocationIndex] = result;
}
