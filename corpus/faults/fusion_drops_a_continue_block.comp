#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  int a[3];
  int b[3] = int[3](0, 0, 0);
  for (int i = 0; i < 3; i++) a[i] = i;
  for (int j = 0; j < 3; b[j] = 7, j++) {}
  x = a[1] + b[1];
}
