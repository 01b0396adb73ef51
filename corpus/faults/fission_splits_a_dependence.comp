#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  for (int i = 0; i < 4; i++) {
    x = 1;
    x = x * 31;
  }
}
