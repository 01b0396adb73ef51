#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(location = 2) in mediump vec2 m;
void main() {
  float16_t h = float16_t(m.x); o = vec4(h * h);
}
