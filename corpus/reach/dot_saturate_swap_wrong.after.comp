#version 460
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer O { uint a; uint b; uint c; uint r; };
void main() {
  r = dotPacked4x8AccSatEXT(int(b), a, int(c));
}
