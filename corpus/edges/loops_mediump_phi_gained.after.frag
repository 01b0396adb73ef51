#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;

void main() {
  mediump float e = v.x; for (uint i = 0u; i < q.x; ++i) e = e * v.y + v.z; o = vec4(e);
}
