#version 460
layout(binding = 0) buffer Data { int x; };
void main() {
  // It runs once: the counter then wraps to 3.
  for (uint i = 0xffffffffu; i > 23u; i += 4u) x *= 31;
}
