#version 460
#define ID (uint(gl_FragCoord.x) + (2u * uint(gl_FragCoord.y)))
layout(binding = 0) readonly buffer Inputs {
  int si[8];
};
int fn1(inout int i3) {
  if (i3 == 3) {
    i3 = si[ID];
    return (1 + i3);
  }
  discard;
}
void main() {
  int i6 = 3;
  int i7 = 0;
  for (uint u8 = 0; 0 < si[1]; u8 = 1) {
    i6 |= fn1(i7);
    if ((i6 != 0) || (si[0] != 0)) {
      i6 = 2;
    }
  }
}
