#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  int a[4];
  int i = -1;
  if (x == 7) a[i] = 0;
}
