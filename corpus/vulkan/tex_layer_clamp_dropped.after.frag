#version 460
layout(location=0) in vec4 v;
layout(location=1) flat in ivec4 k;
layout(location=0) out vec4 o;
layout(binding=1) uniform sampler2DArray t;
void main() {
  o = textureLod(t, vec3(v.xy, float(k.x)), 0.0);
}
