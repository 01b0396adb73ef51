#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { float x; };
void main() {
  float16_t h = float16_t(x);
  for (int i = 0; i < 18; i++) h += h;
  x = h;
}
