#version 460
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) readonly buffer Inputs {
  int si[8];
};
struct Row {
  vec4 o2;
};
layout(binding = 1) buffer Rows {
  Row row[];
};
void main() {
  mediump float f3 = 0;
  uint u19 = 32767u;
  [[unroll]] for (; u19 < 32770u; u19++) {
    f3 = si[0];
  }
  row[0].o2.z = f3;
}
