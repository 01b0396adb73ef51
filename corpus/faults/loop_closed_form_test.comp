#version 460
#extension GL_EXT_nonuniform_qualifier : require
void main() {
  int[6] a1 = int[6](0, 0, 0, 0, 0, 0);
  for (int i2 = 0; false; i2++) {
    a1[5] = nonuniformEXT(0);
  }
}
