#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  int zero = (x << 8) & 7;
  x = (~ivec2(zero)).x;
}
