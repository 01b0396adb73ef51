#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(binding = 0) uniform sampler2D tex;

void main() {
  o = v.z > 0.0 ? vec4(1) : vec4(0); vec4 e = textureProj(tex, vec3(v.xy, v.z > 0.0 ? v.w : 1.0)); if (v.z > 0.0) o = e;
}
