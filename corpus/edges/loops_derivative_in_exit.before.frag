#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;

void main() {
  float g = dFdx(v.x), e = 0.0; for (uint i = 0u; v.y > float(i) && i < 4u; ++i) e += g; o = vec4(e);
}
