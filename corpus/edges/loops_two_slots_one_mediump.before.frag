#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;

void main() {
  mediump float p = v.x; for (uint i = 0u; i < q.x; ++i) p = p * p; o = vec4(p, 0, 0, 0);
}
