#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  int i = 0;
  float f = 0;
  do {
    i = x;
    f = 0;
  } while (false);
  i += 0;
}
