#version 460
layout(binding = 0) buffer Data { ivec2 x; };
void main() {
  ivec2 v = x | 1;
  x = v / v;
}
