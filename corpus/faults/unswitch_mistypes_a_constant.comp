#version 460
layout(constant_id = 0) const int special = 3;
struct Row {
  ivec4 o1;
};
layout(binding = 1) buffer Rows {
  Row row[];
};
void main() {
  int i0 = special;
  uint u2 = 0;
  for (; false; u2++) {
    switch (special) {
      case 8:
      i0 = 0;
    }
  }
  row[0].o1.w = i0;
}
