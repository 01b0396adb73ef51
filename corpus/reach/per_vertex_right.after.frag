#version 460
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) pervertexEXT in vec2 v[];
layout(location = 1) flat in int k;
layout(location = 0) out vec2 o;
void main() {
  o = v[2] + gl_BaryCoordEXT.x * ((k & 1) == 0 ? v[0] : v[1]);
}
