#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  x = -(x / 0x80000000);
}
