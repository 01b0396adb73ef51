#version 460
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint N = 4;
layout(constant_id = 2) const uint K = 4;
shared uint s[N];
layout(binding = 0) buffer O { uint d[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  const uint G = gl_WorkGroupSize.x;
  if (i == 0) { for (uint k = 0; k < N; k++) s[k] = d[k]; d[0] = s[d[1] % N]; }
}
