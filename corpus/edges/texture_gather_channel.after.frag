#version 450
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(binding = 0) uniform sampler2D tex;

void main() {
  o = textureGather(tex, v.xy, 2);
}
