#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(location = 2) in mediump vec2 m;
void main() {
  mediump float e = v.y; if (m.x < m.y) e = v.x; o = vec4(e);
}
