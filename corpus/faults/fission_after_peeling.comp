#version 460
void main() {
  float[4] a3 = float[4](0, 0, 0, 0);
  for (int i8 = 0; i8 < 3; i8++) {
    if (i8 > 1) {
      a3[0] = 0;
    }
  }
}
