#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uvec2 pairs[]; };
layout(binding = 1) writeonly buffer Result { uint words[]; };

void main() {
  uvec2 pair = pairs[gl_GlobalInvocationID.x];
  words[gl_GlobalInvocationID.x] = pair.y * 65536u + (pair.x & 65535u);
}
