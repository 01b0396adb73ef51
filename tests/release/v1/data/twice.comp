#version 450
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint gain = 2;
layout(binding = 0) buffer Data { uint k; uint sums[8]; } data;

void main() { data.sums[gl_LocalInvocationID.x] = data.k + data.k; }
