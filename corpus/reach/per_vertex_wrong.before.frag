#version 460
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) pervertexEXT in vec2 v[];
layout(location = 1) flat in int k;
layout(location = 0) out vec2 o;
void main() {
  o = v[k & 1] * gl_BaryCoordEXT.x + v[2];
}
