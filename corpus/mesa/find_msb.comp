#version 450
// Mesa rewrites findMSB(int(x)) to the highest set bit of int(abs(x)). For a negative integer findMSB looks for the
// highest clear bit, so the two differ where the integer is minus a power of two.
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data {
  float x;
  int msb;
} data;

void main() { data.msb = findMSB(int(data.x)); }
