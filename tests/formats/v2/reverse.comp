#version 450
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint values[]; };
shared uint cells[128];

void main() {
  uint id = gl_LocalInvocationIndex;
  cells[id] = values[id];
  barrier();
  values[id] = 1000u * cells[127u - id] + uint(values.length()) / 4u;
}
