#version 460
#extension GL_EXT_control_flow_attributes : require
struct Row {
  ivec4 o0;
};
Row row[];
void main() {
  int i1 = 0;
  [[unroll]] for (int i3 = 0; i3 < 6; i3++) {
    row[0].o0.x = 0;
    i1 = 4;
  }
}
