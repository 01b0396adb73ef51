#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { float x; };
void main() {
  float16_t h = 2.5hf;
  if (x > 0) h = 10.0hf;
  x = h;
}
