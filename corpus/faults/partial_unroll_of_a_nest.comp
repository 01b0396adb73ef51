#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int x; };
void main() {
  [[unroll]] for (int i = 0; i < 8; x = 1, i += 2) {
    [[unroll]] for (uint j = 0; j <= 5u; j++) {}
  }
}
