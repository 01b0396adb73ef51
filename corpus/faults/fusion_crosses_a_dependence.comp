#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  for (int i = 0; i < 3; i++) x = 1;
  for (int j = 0; j < 3; j++) x = x * 31;
}
