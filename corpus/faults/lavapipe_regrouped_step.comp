#version 460
struct Row {
  vec4 o2;
};
layout(binding = 1) buffer Rows {
  Row row[];
};
float fn0(int i1, out float f2) {
  f2 = 0.1;
  f2 -= step(1, f2);
  return f2;
}
void main() {
  float f8 = 0;
  row[0].o2.y = fn0(0, f8);
}
