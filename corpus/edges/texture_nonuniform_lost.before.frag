#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;
layout(binding = 1) uniform sampler2D texs[8];
void main() {
  o = textureLod(texs[nonuniformEXT(q.x & 7u)], v.xy, 0.0);
}
