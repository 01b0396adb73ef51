#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint counts[]; };
layout(binding = 1) writeonly buffer Out { uint sums[]; };

void main() {
  uint sum = 0u;
  for (uint i = 0u; i < gl_GlobalInvocationID.x; ++i) sum += counts[i];
  sums[gl_GlobalInvocationID.x] = sum;
}
