#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; };
void main() {
  [[unroll]] for (uint u = 3u; u <= 0xfffffff3u; u += 0xfffffffdu) x += 1;
}
