#version 460
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint kRows = 1;
layout(binding = 0) buffer B { uint data[]; };

void add(inout uint sums[kRows], uint amount) {
  for (uint i = 0; i < kRows; ++i) sums[i] += amount + i;
}

void main() {
  uint sums[kRows];
  for (uint i = 0; i < kRows; ++i) sums[i] = data[i];
  add(sums, 3);
  for (uint i = 0; i < kRows; ++i) data[i] = sums[i];
}
