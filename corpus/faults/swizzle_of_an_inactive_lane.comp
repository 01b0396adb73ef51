#version 460
#extension GL_AMD_shader_ballot : require
layout(binding = 0) buffer Data { int x; };
void main() {
  x = swizzleInvocationsAMD(x, uvec4(1, 0, 3, 2));
}
