#version 460
layout(binding = 0) readonly buffer Table { int entry; } tables[4];
void main() {
  do {
    int entry = tables[gl_LocalInvocationIndex].entry;
  } while (1 <= 0);
}
