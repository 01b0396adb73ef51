#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; };
void main() {
  int sum = 0;
  [[unroll]] for (int i = 0; i < 3; i++) sum += x;
  x = sum;
}
