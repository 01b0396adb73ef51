#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(location = 2) in mediump vec2 m;
void main() {
  o = vec4(m.x < m.y ? float(float16_t(v.x)) : v.y);
}
