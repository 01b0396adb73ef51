#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;

void main() {
  o = vec4(fwidth(v.x));
}
