#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  int sum = 0;
  for (int i = 0; i < 3; i++) {
    if (4 <= 0) continue;
    if (0 > 0) break;
    sum = 0;
    for (int j = 0; false; j++) {}
    sum += 1;
  }
  x = sum;
}
