#version 460
#extension GL_EXT_null_initializer : require
layout(local_size_x = 4) in;
shared uint s[4];
layout(binding = 0) buffer O { uint d[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  s[i] += d[i]; barrier(); d[i] = s[i ^ 1];
}
