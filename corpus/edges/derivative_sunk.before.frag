#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;

void main() {
  float e = dFdx(v.x); o = vec4(0); if (v.y > 0.0) o = vec4(e);
}
