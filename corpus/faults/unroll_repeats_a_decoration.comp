#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { float x; };
void main() {
  mediump float f = 0;
  [[unroll]] for (int i = 0; i < 3; i++) f = x;
  x = f;
}
