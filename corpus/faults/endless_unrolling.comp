#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; };
void main() {
  [[unroll]] for (int i = 0; i < 0x7fffffff; i++) x = 0;
}
