#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; };
void main() {
  [[unroll]] for (uint u = 7u; u > 0u; u--) x++;
  for (int i = 0; i < x; i++) {}
}
