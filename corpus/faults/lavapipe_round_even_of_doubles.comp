#version 460
layout(binding = 0) buffer Data { double x; int n; };
void main() {
  x = roundEven(double(gl_LocalInvocationIndex) + 1.5 + x * 0.0 + double(n & 2));
}
