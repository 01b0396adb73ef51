#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D t[2];
layout(binding = 1) uniform sampler s[2];
layout(location = 0) flat in int k;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 o;
vec4 look(texture2D a, sampler b) { return textureLod(sampler2D(a, b), uv, 0.0); }
void main() {
  if ((k & 1) == 0) o = look(t[0], s[1]); else o = look(t[1], s[1]);
}
